"""The testbed's containerd daemon, configured with the runtimes of the stacks that use it."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence, TypedDict

from ... import runtimes
from ...common import files, paths
from ...model import (
    Component,
    Stack,
    System,
)
from ...model.daemons import TemplatedFile
from ...model.stacks import binary_of, program_of, variant_of
from ...runtimes import plain, scripts
from ...state import services
from .. import image_archive
from ..base import major_minor
from ..cri import pod_network

DAEMON = paths.Daemon("testbed-containerd")
# The default, from which containerd does not fall back to another.
SNAPSHOTTER = "overlayfs"
# containerd.toml.j2 writes this table only if a stack uses the CRI.
_CRI_TABLE = '[plugins."io.containerd.grpc.v1.cri"]'


class _Handler(TypedDict):
    """A runtime that the CRI offers. Part of `_Cri`."""

    name: str
    type: str
    # The shim, unless containerd finds it by the type.
    path: str | None
    options: dict[str, str]


class _Cri(TypedDict):
    """The settings of the CRI. Part of `_Configuration`."""

    pause_image: str
    cni_networks: str
    cni_plugins: str
    # The first is the default.
    runtimes: list[_Handler]


class _Configuration(TypedDict):
    """The variables of containerd.toml.j2."""

    root: str
    state: str
    socket: str
    cri: _Cri | None


def ctr_command(program: Path, namespace: str) -> list[str]:
    """The command that reaches the daemon, through the ctr beside containerd's `program`."""
    return [str(program.with_name("ctr")), f"--address={DAEMON.socket}", f"--namespace={namespace}"]


def version_skip_reason(engine: Component, system: System) -> str | None:
    """Why this containerd is too old, or None.

    It takes a shim by its path, and speaks version 1 of the CRI, from 1.6 on.
    """
    release = major_minor(engine["version"])
    # The pin set `distribution` names no version.
    if not release and engine["package"] and (system["id"], system["version"]) == ("debian", "11"):
        release = (1, 4)
    if not release or release >= (1, 6):
        return None
    return (
        f"containerd {release[0]}.{release[1]} is too old, as the testbed needs 1.6 or later; "
        "use testbed_pins: upstream, or docker or podman stacks"
    )


def configuration(daemon: paths.Daemon, program: Path, cri: Sequence[Stack]) -> list[TemplatedFile]:
    """The configuration file and the unit of a containerd. The stacks in `cri` use its CRI."""
    variables: _Configuration = {
        "root": str(daemon.data),
        "state": str(daemon.state),
        "socket": str(daemon.socket),
        "cri": None,
    }
    if cri:
        variables["cri"] = {
            "pause_image": image_archive.PAUSE,
            "cni_networks": str(pod_network.networks(daemon)),
            "cni_plugins": str(pod_network.PLUGINS),
            "runtimes": [_handler(stack) for stack in cri],
        }
    path = str(paths.CONFIGURATION / f"{daemon.name}.toml")
    return [
        {"template": "containerd.toml.j2", "dest": path, "variables": variables},
        services.unit(daemon, [str(program), "--config", path]),
    ]


def _handler(stack: Stack) -> _Handler:
    """Describe the stack's runtime as a handler of the CRI."""
    family, name = runtimes.of(stack), paths.runtime_name(variant_of(stack))
    shim, file = family.pod_shim(), family.configuration_file()
    path: str | None
    if shim:
        kind, path, options = shim.runtime_type, str(shim.launcher()), shim.options()
    elif stack["interface"] == "oci":
        kind, path, options = "io.containerd.runc.v2", None, {"BinaryName": plain.launcher(stack)}
    else:
        kind, path = f"io.containerd.{stack['interface']}.v2", binary_of(stack)
        options = {"ConfigPath": str(file)} if file else {}
    return {"name": name, "type": kind, "path": path, "options": options}


def serves_cri() -> bool:
    """Whether the installed configuration turns the CRI on."""
    config = files.read_text(paths.CONFIGURATION / f"{DAEMON.name}.toml")
    return _CRI_TABLE in (config or "")


def ctr_shim(stack: Stack) -> Path:
    """The script that starts runc's shim with the stack's OCI runtime as the `runc` on its PATH.

    `ctr containers create` cannot name a runtime.
    """
    return plain.folder(stack) / "shim"


def _uses_cri(stack: Stack) -> bool:
    return stack["engine"] == "containerd-cri"


def _install_runtime(stack: Stack, program: Path, check: bool) -> list[str]:
    """Write the files through which containerd starts the stack's runtime."""
    family = runtimes.of(stack)
    scripts.reserve(family.configuration_file(), check)
    pod_shim = family.pod_shim()
    if pod_shim and _uses_cri(stack):
        return pod_shim.provision(DAEMON, check)
    if stack["interface"] != "oci":
        return []
    changes = scripts.install_launcher(stack, check)
    if not _uses_cri(stack):
        shim = program.with_name("containerd-shim-runc-v2")
        script = f'#!/bin/sh\nPATH={plain.folder(stack)}:$PATH exec {shim} "$@"\n'
        changes += scripts.write({ctr_shim(stack): script}, check)
    return changes


def _program(stacks: Sequence[Stack]) -> Path:
    return Path(program_of(stacks[0]["components"]["engine"]))


def install_launchers(stacks: Sequence[Stack], check: bool) -> list[str]:
    """Install what containerd runs for the stacks and their pods, and return the changes."""
    changes = []
    for stack in stacks:
        changes += _install_runtime(stack, _program(stacks), check)
    if any(map(_uses_cri, stacks)):
        changes += scripts.write(pod_network.programs(), check)
    return changes


def describe(stacks: Sequence[Stack]) -> services.Description:
    """The service and the files of a containerd that runs the stacks."""
    program, cri = _program(stacks), list(filter(_uses_cri, stacks))
    templated = configuration(DAEMON, program, cri)
    if cri:
        templated.append(pod_network.configuration(DAEMON))
    return services.Description({DAEMON.name: program}, templated)
