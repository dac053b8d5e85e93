"""The testbed's containerd daemon, configured with the runtimes of the stacks that use it."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from ... import runtimes
from ...common import files, paths
from ...model import (
    Component,
    Stack,
    System,
)
from ...model.stacks import binary_of, program_of, variant_of
from ...runtimes import plain, scripts, toml_text
from ...state import services
from .. import image_archive
from ..base import major_minor
from ..cri import pod_network

DAEMON = paths.Daemon("testbed-containerd")
# The default, from which containerd does not fall back to another.
SNAPSHOTTER = "overlayfs"
_CRI_PLUGIN = "io.containerd.grpc.v1.cri"
_CRI = f'plugins."{_CRI_PLUGIN}"'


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


def configuration(daemon: paths.Daemon, program: Path, cri: Sequence[Stack]) -> dict[Path, str]:
    """The configuration file and the unit of a containerd. `cri` are the stacks that use its CRI.

    The file is in version 2 of the format, which containerd 1 reads and containerd 2 migrates.
    """
    disabled = ["io.containerd.internal.v1.opt"]
    if not cri:
        disabled.append(_CRI_PLUGIN)
    text = toml_text.table(
        "",
        {
            "version": 2,
            "root": str(daemon.data),
            "state": str(daemon.state),
            "disabled_plugins": disabled,
        },
    )
    text += toml_text.table("grpc", {"address": str(daemon.socket)})
    # containerd 2 would take over the host's NRI socket, and start its plugins.
    text += toml_text.table('plugins."io.containerd.nri.v1.nri"', {"disable": True})
    if cri:
        # Where root may not lower an OOM score, a pod would not start.
        text += toml_text.table(
            _CRI, {"sandbox_image": image_archive.PAUSE, "restrict_oom_score_adj": True}
        )
        text += toml_text.table(
            f"{_CRI}.cni",
            {"conf_dir": str(pod_network.networks(daemon)), "bin_dir": str(pod_network.PLUGINS)},
        )
        default = paths.runtime_name(variant_of(cri[0]))
        text += toml_text.table(f"{_CRI}.containerd", {"default_runtime_name": default})
    text += "".join(map(_runtime_tables, cri))
    path = paths.CONFIGURATION / f"{daemon.name}.toml"
    return {path: text, **services.unit(daemon, [str(program), "--config", str(path)])}


def _runtime_tables(stack: Stack) -> str:
    """The tables that make the stack's runtime a handler of the CRI."""
    family = runtimes.of(stack)
    shim, file = family.pod_shim(), family.configuration_file()
    if shim:
        entry = {"runtime_type": shim.runtime_type, "runtime_path": str(shim.launcher())}
        options = shim.options()
    elif stack["interface"] == "oci":
        entry = {"runtime_type": "io.containerd.runc.v2"}
        options = {"BinaryName": plain.launcher(stack)}
    else:
        kind = f"io.containerd.{stack['interface']}.v2"
        entry = {"runtime_type": kind, "runtime_path": binary_of(stack)}
        options = {"ConfigPath": str(file)} if file else {}
    name = f'{_CRI}.containerd.runtimes."{paths.runtime_name(variant_of(stack))}"'
    text = toml_text.table(name, entry)
    if options:
        text += toml_text.table(f"{name}.options", options)
    return text


def serves_cri() -> bool:
    """Whether the installed configuration turns the CRI on."""
    config = files.read_text(paths.CONFIGURATION / f"{DAEMON.name}.toml")
    return f"[{_CRI}]" in (config or "")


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


def ensure(stacks: Sequence[Stack], check: bool) -> tuple[list[str], str | None]:
    """Configure and start containerd. Returns the changes, and why it is unusable if it is."""
    program = Path(program_of(stacks[0]["components"]["engine"]))
    cri = list(filter(_uses_cri, stacks))
    contents = configuration(DAEMON, program, cri)
    changes = []
    for stack in stacks:
        changes += _install_runtime(stack, program, check)
    if cri:
        changes += scripts.write(pod_network.programs(), check)
        contents.update(pod_network.configuration(DAEMON))
    applied, problem = services.apply(DAEMON, program, contents, check)
    return changes + applied, problem
