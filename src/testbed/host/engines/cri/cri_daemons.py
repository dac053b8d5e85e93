"""containerd and CRI-O, each configured with the runtimes of the stacks that use it."""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path
from typing import Any, Collection, Mapping, Sequence

from ...common import files, paths
from ...common.outcome import Outcome
from ...runtimes import gvisor, gvisor_shim
from ...state import services
from .. import image_archive
from . import pod_network
from .engine import CRIO_DRIVER

Stacks = Sequence[Mapping[str, Any]]
_CONTAINER_TYPE = "io.kubernetes.cri.container-type"
_CRI = 'plugins."io.containerd.grpc.v1.cri"'


def _table(name: str, **values: Any) -> str:
    entries = "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())
    return f"[{name}]\n{entries}" if name else entries


def _handler(stack: Mapping[str, Any]) -> str:
    return paths.runtime_name(stack["variant"])


def containerd_files(daemon: paths.Daemon, program: Path, cri: Stacks) -> dict[Path, str]:
    """In version 2 of the format, which containerd 1 reads and containerd 2 migrates."""
    off = ["io.containerd.internal.v1.opt", *["io.containerd.grpc.v1.cri"] * (not cri)]
    text = _table(
        "", version=2, root=str(daemon.data), state=str(daemon.state), disabled_plugins=off
    )
    text += _table("grpc", address=str(daemon.socket))
    # containerd 2 would take over the host's NRI socket, and start its plugins.
    text += _table('plugins."io.containerd.nri.v1.nri"', disable=True)
    if cri:
        # Where root may not lower a score, a pod would not start.
        text += _table(_CRI, sandbox_image=image_archive.PAUSE, restrict_oom_score_adj=True)
        text += _table(
            f"{_CRI}.cni",
            conf_dir=str(pod_network.networks(daemon)),
            bin_dir=str(pod_network.PLUGINS),
        )
        text += _table(f"{_CRI}.containerd", default_runtime_name=_handler(cri[0]))
    for stack in cri:
        table = f'{_CRI}.containerd.runtimes."{_handler(stack)}"'
        if gvisor.is_gvisor(stack):
            shim = str(gvisor_shim.program(stack))
            text += _table(table, runtime_type="io.containerd.runsc.v1", runtime_path=shim)
            text += _table(
                f"{table}.options",
                TypeUrl="io.containerd.runsc.v1.options",
                ConfigPath=str(gvisor_shim.configuration(stack)),
            )
        elif stack["interface"] == "oci":
            text += _table(table, runtime_type="io.containerd.runc.v2")
            text += _table(f"{table}.options", BinaryName=paths.launcher(stack))
        else:
            kind = f"io.containerd.{stack['interface']}.v2"
            text += _table(table, runtime_type=kind, runtime_path=stack["binary"])
        if stack["interface"] == "kata":
            config = str(paths.kata_configuration(stack["variant"]))
            text += _table(f"{table}.options", ConfigPath=config)
    path = paths.CONFIGURATION / f"{daemon.name}.toml"
    return {path: text, **services.unit(daemon, [str(program), "--config", str(path)])}


def serves_cri() -> bool:
    config = files.read_text(paths.CONFIGURATION / f"{paths.CONTAINERD.name}.toml")
    return f"[{_CRI}]" in (config or "")


def crio_files(program: Path, stacks: Stacks) -> dict[Path, str]:
    """A release has conmon and pinns beside crio."""
    daemon, path = paths.CRIO, paths.CONFIGURATION / "testbed-crio.toml"
    state, policy = daemon.state, path.with_name("testbed-crio-policy.json")
    text = _table(
        "crio",
        root=str(daemon.data),
        runroot=f"{state}/storage",
        storage_driver=CRIO_DRIVER,
        storage_option=[],
        log_dir=f"{state}/logs",
        version_file=f"{state}/version",
        version_file_persist="",
        clean_shutdown_file="",
    )
    text += _table("crio.api", listen=str(daemon.socket))
    text += _table(
        "crio.image",
        pause_image=image_archive.PAUSE,
        pause_command="",
        signature_policy=str(policy),
        signature_policy_dir=f"{state}/policies",
        namespaced_auth_dir=f"{state}/auth",
    )
    text += _table(
        "crio.network",
        network_dir=str(pod_network.networks(daemon)),
        plugin_dirs=[str(pod_network.PLUGINS)],
    )
    text += _table("crio.nri", enable_nri=False)
    text += _table(
        "crio.runtime",
        default_runtime=_handler(stacks[0]),
        cgroup_manager="cgroupfs",
        # Otherwise it does not start without nft or iptables.
        disable_hostport_mapping=True,
        pinns_path=str(program.with_name("pinns")),
        namespaces_dir=str(state),
        container_exits_dir=f"{state}/exits",
        container_attach_socket_dir=str(state),
    )
    for stack in stacks:
        entry: dict[str, Any] = {"runtime_type": "vm", "runtime_path": stack["binary"]}
        if stack["interface"] == "oci":
            entry = {"runtime_type": "oci", "runtime_path": paths.launcher(stack)}
        if stack["interface"] == "kata":
            entry["runtime_config_path"] = str(paths.kata_configuration(stack["variant"]))
        table = f'crio.runtime.runtimes."{_handler(stack)}"'
        if gvisor.is_gvisor(stack):
            entry["allowed_annotations"] = [_CONTAINER_TYPE]
        text += _table(
            table,
            **entry,
            runtime_root=f"{state}/{stack['variant']}",
            monitor_path=str(program.with_name("conmon")),
            monitor_cgroup="pod",
        )
        if gvisor.is_gvisor(stack):
            # CRI-O starts no pause container, so the pod's one container has to make the sandbox.
            text += f'[{table}.default_annotations]\n"{_CONTAINER_TYPE}" = "sandbox"\n'
    command = [str(program), "--config", str(path), "--config-dir", f"{path}.d"]
    return {
        path: text,
        # It pulls nothing: it has no network, and its one image is known by its digest.
        policy: '{"default": [{"type": "insecureAcceptAnything"}]}\n',
        **services.unit(daemon, command),
    }


def _launchers(stack: Mapping[str, Any], check: bool) -> list[str]:
    """These engines pass no flags to a runtime, and `ctr containers create` cannot name one."""
    folder, scripts, changes = paths.runtime_folder(stack), {}, []
    runc = folder / "runc"
    if stack["flags"]:
        flags = [f"--{name}={value}" for name, value in stack["flags"].items()]
        scripts[runc] = f'#!/bin/sh\nexec {shlex.join([stack["binary"], *flags])} "$@"\n'
    elif not runc.is_symlink() or os.readlink(runc) != stack["binary"]:
        changes.append(f"link {runc} to {stack['binary']}")
    if not check and (changes or (stack["flags"] and runc.is_symlink())):
        runc.unlink(missing_ok=True)
    if stack["engine"] == "containerd":
        shim = Path(stack["components"]["engine"]["binary"]).with_name("containerd-shim-runc-v2")
        scripts[folder / "shim"] = f'#!/bin/sh\nPATH={folder}:$PATH exec {shim} "$@"\n'
    if changes and not check:
        folder.mkdir(parents=True, exist_ok=True)
        runc.symlink_to(stack["binary"])
    return changes + _write_programs(scripts, check)


def _write_programs(scripts: Mapping[Path, str], check: bool) -> list[str]:
    changes = services.write(scripts, check)
    if not check:
        for path in scripts:
            path.chmod(0o755)
    return changes


def _gvisor_shim_file(stack: Mapping[str, Any]) -> dict[Path, str]:
    text = _table("", binary_name=stack["binary"], root=f"{paths.CONTAINERD.state}/runsc")
    return {gvisor_shim.configuration(stack): text + _table("runsc_config", **stack["flags"])}


def _runtime_files(stacks: Stacks, check: bool) -> list[str]:
    for stack in stacks:
        if stack["interface"] == "kata" and not check:
            # CRI-O does not start without the file, which the runner fills.
            config = paths.kata_configuration(stack["variant"])
            config.parent.mkdir(parents=True, exist_ok=True)
            config.open("a").close()
    changes = []
    for stack in stacks:
        if stack["engine"] == "containerd-cri" and gvisor.is_gvisor(stack):
            changes += services.write(_gvisor_shim_file(stack), check)
            changes += _write_programs(gvisor_shim.wrapper(stack), check)
        elif stack["interface"] == "oci":
            changes += _launchers(stack, check)
    return changes


def ensure(daemons: Sequence[Stacks], unavailable: Collection[str], check: bool) -> Outcome:
    outcome = Outcome()
    for stacks in daemons:
        whole = [
            s for s in stacks if all(p["name"] not in unavailable for p in s["components"].values())
        ]
        if whole:
            changes, problem = _ensure(whole, check)
            outcome.changes += changes
            if problem:
                outcome.unavailable[whole[0]["components"]["engine"]["name"]] = problem
    return outcome


def _ensure(stacks: Stacks, check: bool) -> tuple[list[str], str | None]:
    """For the stacks of one daemon: the changes, and why the daemon is unusable if it is."""
    engine = stacks[0]["components"]["engine"]
    program = Path(engine["binary"])
    if engine["name"] == "crio":
        daemon, contents = paths.CRIO, crio_files(program, stacks)
    else:
        cri = [stack for stack in stacks if stack["engine"] == "containerd-cri"]
        daemon, contents = paths.CONTAINERD, containerd_files(paths.CONTAINERD, program, cri)
    runtimes = _runtime_files(stacks, check)
    if any(stack["engine"] != "containerd" for stack in stacks):
        runtimes += _write_programs(pod_network.programs(), check)
        contents.update(pod_network.configuration(daemon))
    changes = services.write(contents, check)
    if not changes and services.serving(daemon.name, program):
        return runtimes, None
    restarted, problem = services.restart([daemon.name], check)
    return runtimes + changes + restarted, problem
