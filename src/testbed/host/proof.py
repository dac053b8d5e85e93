"""Starting one real sandbox of a stack, to prove which runtime it is."""

from __future__ import annotations

import os
import re
import socket
from pathlib import Path
from typing import Any, Mapping

from . import inside, process
from .engines import ENGINES
from .engines.base import Spec
from .engines.container import Container
from .engines.firecracker import Firecracker
from .errors import InvalidResult, Refusal, SampleFailed
from .files import file_digest
from .network import DEVICE, HOST, Network
from .procfs import Process
from .provision import components, services
from .transcript import Transcript

_PROVISION = "run playbooks/provision.yml"

# What the complaint says, and what mends it. The first match counts.
_REMEDIES = (
    ("hybrid mode", "boot the host with systemd.unified_cgroup_hierarchy=1 on its command line"),
    ("flag provided but not defined", "this build lacks the variant's flag; use a newer pin set"),
    ("(?i)unknown (or invalid )?runtime", _PROVISION),
    (
        "configuring cgroup: .*read-only",
        "this kernel lacks a v1 controller that gVisor needs; set testbed_cgroups: v2",
    ),
    ("vhost.vsock", "Kata needs /dev/vhost-vsock; load the module vhost_vsock"),
    ("no runtime for|failed to find runtime handler", _PROVISION),
    ("Cannot connect to the Docker daemon", "see `systemctl status docker` on the host"),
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
    """The evidence that the stack is what it says. Raises Refusal with the cause and remedy."""
    engine = ENGINES[stack["engine"]]
    try:
        evidence = _installed(stack)
        engine.sweep(stack["client"])
        if not engine.has_image(stack["client"], image):
            raise InvalidResult("the workload image is not loaded")
    except (Refusal, InvalidResult) as error:
        raise Refusal(f"{error}; {_PROVISION}") from error
    try:
        with engine(_spec(stack, image), transcript) as sandbox:
            if isinstance(sandbox, Container):
                sandbox.create()
                sandbox.start()
                evidence.update(_running(sandbox, evidence["runtime"]["digest"]))
                sandbox.stop()
            elif isinstance(sandbox, Firecracker):
                sandbox.prove(inside.tool(["sleep", "1"]), evidence)
            else:
                sandbox.run(inside.greeting())
    except (SampleFailed, InvalidResult, OSError) as error:
        raise SandboxFailed(
            f"its test sandbox failed ({error}); {_remedy(stack, error)}"
        ) from error
    return {**evidence, "kernel": sandbox.seen["kernel"]}


def network(stack: Mapping[str, Any], image: str, transcript: Transcript) -> dict[str, Any]:
    """Whether a second sandbox, with a network, gets a message through to the host."""
    token, engine = os.urandom(8).hex(), ENGINES[stack["engine"]]
    try:
        with Network() as wires, engine(_spec(stack, image), transcript) as sandbox:
            sandbox.connect(wires)
            with socket.create_server((HOST, 0)) as server:
                sandbox.run(inside.send(HOST, server.getsockname()[1], token))
                server.settimeout(10)
                with server.accept()[0] as peer:
                    peer.settimeout(10)
                    if peer.recv(64).strip() != token.encode():
                        raise InvalidResult("another message arrived")
    except (Refusal, SampleFailed, InvalidResult, OSError) as error:
        other = f", or use containerd/{stack['variant']}" * (stack["engine"] == "docker")
        remedy = f"let the host's firewall accept input from {DEVICE}{other}"
        return {"reachable": False, "reason": f"{error}; {remedy}"}
    return {"reachable": True}


def _installed(stack: Mapping[str, Any]) -> dict[str, Any]:
    found = {role: components.found(part) for role, part in stack["components"].items()}
    for role, record in found.items():
        if record is None:
            part = stack["components"][role]
            raise InvalidResult(
                f"{part['binary'] or part['name']} is missing, or differs from its pin "
                f"({part['source']})"
            )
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
        raise InvalidResult(f"the engine ran {binary}, which is not {stack['binary']}")
    if stack["isolation"] == "shared-kernel":
        return {"platform": "host"}
    tree = sandbox.processes()
    if sandbox.kata:
        return sandbox.kata.evidence(tree, sandbox.seen)
    if stack["isolation"] == "virtual-machine":
        if not any("kvm-vm" in " ".join(entry.open_files()) for entry in tree):
            raise InvalidResult("no process of the container has a KVM guest")
        return {"platform": "kvm"}
    sentry = next((entry for entry in tree if entry.args[:1] == ("runsc-sandbox",)), None)
    if sentry is None:
        raise InvalidResult("the container has no gVisor sandbox process")
    platform = _gvisor_platform(sentry, tree)
    if platform != stack["flags"].get("platform", platform):
        raise InvalidResult(f"gVisor runs on {platform}, not {stack['flags']['platform']}")
    if stack["flags"]:
        _check_flags(stack, sentry)
    # runsc itself in older releases, and a program that comes with it in newer ones.
    return {"platform": platform, "sentry": file_digest(sentry.path("exe"))}


def _gvisor_platform(sentry: Process, tree: list[Process]) -> str:
    """Told from what the sandbox holds open, and not from what it was asked to do."""
    files = " ".join(sentry.open_files())
    if "kvm-vm" in files:
        return "kvm"
    if "systrap" in files:
        return "systrap"
    if any(re.search(r"^TracerPid:\s+[1-9]", entry.read("status"), re.M) for entry in tree):
        return "ptrace"
    raise InvalidResult("gVisor's platform cannot be told from its processes")


def _check_flags(stack: Mapping[str, Any], sentry: Process) -> None:
    """runsc hands its sandbox only the flags that differ from its defaults."""
    listing = process.run([stack["binary"], "flags"], 30)
    text = (listing.stdout + listing.stderr).decode(errors="replace")
    defaults = dict(re.findall(r'^  -(\S+).*\n.*\(default "?([^")]*)"?\)$', text, re.M))
    given = dict(re.findall(r"^--([\w-]+)=(.*)$", "\n".join(sentry.args), re.M))
    for name, value in stack["flags"].items():
        found = given.get(name, defaults.get(name, value))
        if found != value:
            raise InvalidResult(f"gVisor runs with --{name}={found}, not {value}")


def _remedy(stack: Mapping[str, Any], error: Exception) -> str:
    for pattern, remedy in _REMEDIES:
        if re.search(pattern, str(error)):
            return remedy
    if stack["interface"] == "kata":
        return "see `journalctl -t kata` on the host"
    if stack["needs_kvm"] and stack["isolation"] == "user-space-kernel":
        return "/dev/kvm runs a simple guest but not this; use bare metal with 48-bit addresses"
    if stack["isolation"] == "user-space-kernel" and os.uname().machine == "aarch64":
        return (
            "before release 20260316, gVisor fails on the 39-bit addresses of Raspberry Pi OS's "
            "kernel; use testbed_pins: upstream"
        )
    return "its commands and output are in the host's raw/ folder of the results"
