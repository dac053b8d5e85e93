"""Starting one real sandbox of a stack, to prove which runtime it is."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, Mapping

from ..common.errors import InvalidResult, Refusal, SampleFailed, Unavailable
from ..common.files import file_digest
from ..common.transcript import Transcript
from ..engines import ENGINES, wrapper
from ..engines.base import Sandbox, Spec
from ..engines.container import Container
from ..engines.firecracker import Firecracker
from ..linux.network import DEVICE, PORT, Network
from ..provision import components
from ..runtimes import gvisor
from ..state import services

_PROVISION = "run playbooks/provision.yml"

# What an error says where the host cannot run a stack, and the remedy.
_HOST_LIMITS = (
    ("hybrid mode", "boot the host with systemd.unified_cgroup_hierarchy=1 on its command line"),
    (
        "configuring cgroup: .*read-only",
        "this kernel lacks a v1 controller that gVisor needs; set testbed_cgroups: v2",
    ),
    (
        "creating cgroup directory `/sys/fs/cgroup/cpu,cpuacct",
        "this crun needs cpu and cpuacct in one cgroup mount; use testbed_pins: upstream",
    ),
    (
        "mandatory cgroup controller",
        "gVisor needs that controller; a new Pi has it after playbooks/provision.yml and a reboot",
    ),
)
# The same for a stack that should have run. The first match counts.
_REMEDIES = (
    (
        "flag provided but not defined|invalid value .* for flag",
        "correct the flag in the variant, or pin a release of the runtime that has it",
    ),
    ("(?i)unknown (or invalid )?runtime", _PROVISION),
    ("vhost.vsock", "Kata needs /dev/vhost-vsock; load the module vhost_vsock"),
    ("no runtime for|failed to find runtime handler", _PROVISION),
    ("Cannot connect to the Docker daemon", "see `systemctl status docker` on the host"),
    (
        "(?i)unable to signal init: permission denied|send signal.*permission denied",
        "this engine's AppArmor profile refuses the runtime's signals; upgrade the engine",
    ),
)


class SandboxFailed(Refusal):
    """The stack is installed, and its sandbox did not run."""


def deadline(stack: Mapping[str, Any], emulated: bool) -> int:
    if stack["isolation"] == "virtual-machine":
        return 300 if emulated else 90
    return 240 if emulated else 25


def _spec(stack: Mapping[str, Any], image: str) -> Spec:
    """A small guest: a VMM may not be able to have all of a large host's CPUs."""
    return Spec(stack, image, {"cpus": 1, "memory": "512m"} if stack["guest"] else {})


def prove(stack: Mapping[str, Any], image: str, transcript: Transcript) -> dict[str, Any]:
    """The evidence that the stack is what it says.

    Raises Refusal with the cause and remedy; Unavailable, if the cause is a limit of the host.
    """
    engine = ENGINES[stack["engine"]]
    try:
        evidence = _installed(stack)
        engine.sweep(stack["client"])
        if not engine.has_image(stack["client"], image):
            raise InvalidResult("the workload image is not loaded")
        driver = engine.storage_driver(stack["client"])
    except (Refusal, InvalidResult) as error:
        raise Refusal(f"{error}; {_PROVISION}") from error
    try:
        if gvisor.is_gvisor(stack) and stack["flags"]:
            # Docker and containerd drop what runsc says of a flag that it does not take.
            flags = [f"--{name}={value}" for name, value in stack["flags"].items()]
            transcript.run("runsc", [stack["binary"], *flags, "--version"])
        with engine(_spec(stack, image), transcript) as sandbox:
            if isinstance(sandbox, Container):
                sandbox.launch(wrapper.with_probes(wrapper.idle()))
                evidence.update(_running(sandbox, evidence["runtime"]["digest"]))
                evidence["files"].update(_shims(sandbox))
                sandbox.stop()
            elif isinstance(sandbox, Firecracker):
                sandbox.prove(wrapper.with_probes(wrapper.tool(["sleep", "1"])), evidence)
            else:
                sandbox.run(wrapper.with_probes(wrapper.greeting()))
        if sandbox.seen.get("loopback") != "up":
            raise InvalidResult("it has no working loopback interface")
    except (SampleFailed, InvalidResult, OSError) as error:
        raise failure(stack, error) from error
    if driver:
        evidence["storage_driver"] = driver
    # SELinux has its label in the same file, without a mode.
    if re.fullmatch(r"unconfined|.* \(\w+\)", sandbox.seen.get("label", "")):
        evidence["apparmor"] = sandbox.seen["label"]
    return {**evidence, "kernel": sandbox.seen["kernel"]}


def network(stack: Mapping[str, Any], image: str, transcript: Transcript) -> dict[str, Any]:
    """Whether the host reaches a server in a second sandbox, as a workload's client has to."""
    token, engine = os.urandom(8).hex(), ENGINES[stack["engine"]]
    try:
        with Network() as wires, engine(_spec(stack, image), transcript) as sandbox:
            address = sandbox.connect(wires)
            sandbox.launch(wrapper.offer(PORT, token))
            if _first_message(sandbox, address) != token:
                raise InvalidResult("another message arrived")
    except (Refusal, SampleFailed, InvalidResult, OSError) as error:
        remedy = f"let the host's firewall pass connections from the host to {DEVICE}"
        if stack["engine"] == "docker":
            remedy += f", or use containerd/{stack['variant']}"
        return {"reachable": False, "reason": f"{error}; {remedy}"}
    return {"reachable": True}


def _first_message(sandbox: Sandbox, address: str) -> str:
    with sandbox.wait_for_server(address) as connection:
        connection.settimeout(max(sandbox.transcript.left(), 1))
        return connection.recv(64).decode(errors="replace").strip()


def _installed(stack: Mapping[str, Any]) -> dict[str, Any]:
    found = {role: components.found(part) for role, part in stack["components"].items()}
    for role, record in found.items():
        if record is None:
            part = stack["components"][role]
            cause: str | None = "it is missing, or has another version"
            if part["binary"]:
                cause = components.difference(part)
            raise InvalidResult(f"{part['name']} differs from its pin ({part['source']}): {cause}")
    daemon = stack["components"].get("engine", {}).get("binary")
    service = ENGINES[stack["engine"]].service
    if daemon and service and not services.serving(service, Path(daemon)):
        raise InvalidResult(f"the service {service} is not running {daemon}")
    guest = [found[role] for role in ("kernel", "initrd") if role in found]
    return {
        **{role: found[role] for role in ("engine", "runtime") if role in found},
        "files": {part["path"]: part["digest"] for part in guest if part},
    }


def _running(sandbox: Container, digest: str) -> dict[str, Any]:
    stack = sandbox.spec.stack
    binary = sandbox.runtime_binary()
    if file_digest(binary) != digest:
        raise InvalidResult(f"the engine ran {binary.resolve()}, which is not {stack['binary']}")
    if stack["isolation"] == "shared-kernel":
        return {"platform": "host"}
    tree = sandbox.processes()
    if sandbox.kata:
        return sandbox.kata.evidence(tree, sandbox.seen)
    if stack["isolation"] == "virtual-machine":
        if not any("kvm-vm" in " ".join(entry.open_files()) for entry in tree):
            raise InvalidResult("no process of the container has a KVM guest")
        return {"platform": "kvm"}
    return dict(gvisor.evidence(stack, tree))


def _shims(sandbox: Container) -> dict[str, str]:
    """The digest of each shim that has to supervise the container."""
    running = [entry.link("exe") for entry in sandbox.supervisors()]
    for shim in sandbox.shims():
        if str(shim.resolve()) not in running:
            raise InvalidResult(f"{shim} does not supervise the container")
    return {str(shim): file_digest(shim) for shim in sandbox.shims()}


def failure(stack: Mapping[str, Any], error: Exception) -> Refusal:
    """What to raise for a failed test sandbox: Unavailable if the host is the cause."""
    cause = f"its test sandbox failed ({error})"
    for pattern, remedy in _HOST_LIMITS:
        if re.search(pattern, str(error)):
            return Unavailable(f"{cause}; {remedy}")
    if stack["needs_kvm"] and gvisor.is_gvisor(stack):
        cause += "; gVisor's KVM platform fails in many virtual machines"
    return SandboxFailed(f"{cause}; {_remedy(stack, error)}")


def _remedy(stack: Mapping[str, Any], error: Exception) -> str:
    for pattern, remedy in _REMEDIES:
        if re.search(pattern, str(error)):
            return remedy
    if stack["interface"] == "kata":
        return "see `journalctl -t kata` on the host"
    return "its commands and output are in the host's raw/ folder of the results"
