"""The testbed's CRI-O daemon, configured with the runtimes of the stacks that use it."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from ... import runtimes
from ...common import paths
from ...model import (
    Stack,
)
from ...model.stacks import binary_of, program_of, variant_of
from ...runtimes import plain, scripts, toml_text
from ...state import services
from .. import image_archive
from ..cri import pod_network

DAEMON = paths.Daemon("testbed-crio")
STORAGE_DRIVER = "overlay"


def configuration(program: Path, stacks: Sequence[Stack]) -> dict[Path, str]:
    """CRI-O's configuration file, signature policy and unit. conmon and pinns are beside crio."""
    path = paths.CONFIGURATION / "testbed-crio.toml"
    state, policy = DAEMON.state, path.with_name("testbed-crio-policy.json")
    tables: dict[str, dict[str, toml_text.Value]] = {
        "crio": {
            "root": str(DAEMON.data),
            "runroot": f"{state}/storage",
            "storage_driver": STORAGE_DRIVER,
            "storage_option": [],
            "log_dir": f"{state}/logs",
            "version_file": f"{state}/version",
            "version_file_persist": "",
            "clean_shutdown_file": "",
        },
        "crio.api": {"listen": str(DAEMON.socket)},
        "crio.image": {
            "pause_image": image_archive.PAUSE,
            "pause_command": "",
            "signature_policy": str(policy),
            "signature_policy_dir": f"{state}/policies",
            "namespaced_auth_dir": f"{state}/auth",
        },
        "crio.network": {
            "network_dir": str(pod_network.networks(DAEMON)),
            "plugin_dirs": [str(pod_network.PLUGINS)],
        },
        "crio.nri": {"enable_nri": False},
        "crio.runtime": {
            "default_runtime": paths.runtime_name(variant_of(stacks[0])),
            "cgroup_manager": "cgroupfs",
            # Otherwise it does not start without nft or iptables.
            "disable_hostport_mapping": True,
            "pinns_path": str(program.with_name("pinns")),
            "namespaces_dir": str(state),
            "container_exits_dir": f"{state}/exits",
            "container_attach_socket_dir": str(state),
        },
    }
    text = "".join(toml_text.table(name, values) for name, values in tables.items())
    text += "".join(_runtime_tables(stack, program) for stack in stacks)
    command = [str(program), "--config", str(path), "--config-dir", f"{path}.d"]
    return {
        path: text,
        # It pulls nothing: it has no network, and its one image is known by its digest.
        policy: '{"default": [{"type": "insecureAcceptAnything"}]}\n',
        **services.unit(DAEMON, command),
    }


def _runtime_tables(stack: Stack, program: Path) -> str:
    """The tables that make the stack's runtime a handler of the CRI."""
    family = runtimes.of(stack)
    entry: dict[str, toml_text.Value]
    if stack["interface"] == "oci":
        entry = {"runtime_type": "oci", "runtime_path": plain.launcher(stack)}
    else:
        entry = {"runtime_type": "vm", "runtime_path": binary_of(stack)}
    file = family.configuration_file()
    if file:
        entry["runtime_config_path"] = str(file)
    # CRI-O starts no pause container, so the pod's one container has to make the sandbox.
    annotations = family.sandbox_annotations
    if annotations:
        entry["allowed_annotations"] = list(annotations)
    entry["runtime_root"] = f"{DAEMON.state}/{stack['variant']}"
    entry["monitor_path"] = str(program.with_name("conmon"))
    entry["monitor_cgroup"] = "pod"
    name = f'crio.runtime.runtimes."{paths.runtime_name(variant_of(stack))}"'
    text = toml_text.table(name, entry)
    if annotations:
        quoted = {f'"{key}"': value for key, value in annotations.items()}
        text += toml_text.table(f"{name}.default_annotations", quoted)
    return text


def ensure(stacks: Sequence[Stack], check: bool) -> tuple[list[str], str | None]:
    """Configure and start CRI-O. Returns the changes, and why it is unusable if it is."""
    program = Path(program_of(stacks[0]["components"]["engine"]))
    changes = []
    for stack in stacks:
        scripts.reserve(runtimes.of(stack).configuration_file(), check)
        if stack["interface"] == "oci":
            changes += scripts.install_launcher(stack, check)
    changes += scripts.write(pod_network.programs(), check)
    contents = {**configuration(program, stacks), **pod_network.configuration(DAEMON)}
    applied, problem = services.apply(DAEMON, program, contents, check)
    return changes + applied, problem
