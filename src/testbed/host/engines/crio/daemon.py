"""The testbed's CRI-O daemon, configured with the runtimes of the stacks that use it."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence, TypedDict

from ... import runtimes
from ...common import paths
from ...model import (
    Stack,
)
from ...model.daemons import TemplatedFile
from ...model.stacks import binary_of, program_of, variant_of
from ...runtimes import plain, scripts
from ...state import services
from .. import image_archive
from ..cri import pod_network

DAEMON = paths.Daemon("testbed-crio")
STORAGE_DRIVER = "overlay"


class _Handler(TypedDict):
    """A runtime that the CRI offers. Part of `_Configuration`."""

    name: str
    type: str
    path: str
    configuration: str | None
    root: str
    annotations: dict[str, str]


class _Configuration(TypedDict):
    """The variables of crio.toml.j2."""

    root: str
    state: str
    socket: str
    storage_driver: str
    pause_image: str
    policy: str
    cni_networks: str
    cni_plugins: str
    conmon: str
    pinns: str
    # The first is the default.
    runtimes: list[_Handler]


def describe(stacks: Sequence[Stack]) -> services.Description:
    """The service and the files of a CRI-O that runs the stacks."""
    program = Path(program_of(stacks[0]["components"]["engine"]))
    path = str(paths.CONFIGURATION / "testbed-crio.toml")
    variables: _Configuration = {
        "root": str(DAEMON.data),
        "state": str(DAEMON.state),
        "socket": str(DAEMON.socket),
        "storage_driver": STORAGE_DRIVER,
        "pause_image": image_archive.PAUSE,
        "policy": str(paths.CONFIGURATION / "testbed-crio-policy.json"),
        "cni_networks": str(pod_network.networks(DAEMON)),
        "cni_plugins": str(pod_network.PLUGINS),
        "conmon": str(program.with_name("conmon")),
        "pinns": str(program.with_name("pinns")),
        "runtimes": [_handler(stack) for stack in stacks],
    }
    templated: list[TemplatedFile] = [
        {"template": "crio.toml.j2", "dest": path, "variables": variables},
        {"template": "crio-policy.json.j2", "dest": variables["policy"], "variables": {}},
        services.unit(DAEMON, [str(program), "--config", path, "--config-dir", f"{path}.d"]),
        pod_network.configuration(DAEMON),
    ]
    return services.Description({DAEMON.name: program}, templated)


def _handler(stack: Stack) -> _Handler:
    """Describe the stack's runtime as a handler of the CRI."""
    family, is_oci = runtimes.of(stack), stack["interface"] == "oci"
    file = family.configuration_file()
    return {
        "name": paths.runtime_name(variant_of(stack)),
        "type": "oci" if is_oci else "vm",
        "path": plain.launcher(stack) if is_oci else binary_of(stack),
        "configuration": str(file) if file else None,
        "root": f"{DAEMON.state}/{stack['variant']}",
        "annotations": dict(family.sandbox_annotations),
    }


def install_launchers(stacks: Sequence[Stack], check: bool) -> list[str]:
    """Install what CRI-O runs for the stacks and their pods, and return the changes."""
    changes = []
    for stack in stacks:
        scripts.reserve(runtimes.of(stack).configuration_file(), check)
        if stack["interface"] == "oci":
            changes += scripts.install_launcher(stack, check)
    return changes + scripts.write(pod_network.programs(), check)
