"""What a host can do, for its plan. Reads, and changes nothing."""

from __future__ import annotations

import os
import re
from typing import Mapping, Sequence

from .common import paths, process
from .common.errors import Refusal
from .common.files import read_text
from .engines.docker import docker_config
from .linux import address, disks, folders, hardware, kvm, mounts, permissions
from .linux.devices import describe_disk, describe_place
from .linux.machine import describe as machine
from .linux.machine import identity, refresh_tuned, wsl
from .model import DiskDeclaration, RefusedDisk, ShortSurvey, Survey, SurveyedDisk, SurveyedPath
from .provision import apt, pi_tools
from .state import runs

__all__ = ["machine", "place", "refresh_tuned", "survey", "wsl"]


def place(path: str) -> SurveyedPath:
    mount = mounts.holding(path)
    facts = describe_place(path)
    return {
        "path": os.path.realpath(path),
        "exists": os.path.isdir(path),
        "mount_point": mount.point,
        "unmounted": mounts.unmounted(path, read_text("/etc/fstab") or ""),
        "on_system": mount.device == mounts.holding("/").device,
        "fstype": mount.fstype,
        "source": mount.source,
        "options": mount.options,
        **facts,
        "drives": {name: hardware.drive(name) for name in facts["disks"]},
        "free": mounts.free_bytes(path),
    }


def _disk(name: str, declared: DiskDeclaration) -> SurveyedDisk | RefusedDisk:
    try:
        decision = disks.decide(name, declared)
    except (Refusal, OSError) as reason:
        return {"refusal": str(reason)}
    facts = describe_disk(decision.device, paths.mount_point(name))
    return {
        "device": str(decision.device),
        "action": decision.action,
        "size": decision.size,
        **facts,
        "drives": {disk: hardware.drive(disk) for disk in facts["disks"]},
    }


def docker_version() -> str | None:
    """That of the system's Docker, or else of the one that apt would install."""
    found = re.search(r"^Docker version (\d+(\.\d+)+)", process.run(["dockerd", "-v"], 60).text)
    if not found:
        policy = process.run(["apt-cache", *apt.NO_CACHES, "policy", "docker.io"], 120).text
        found = re.search(r"Candidate: (?:\d+:)?(\d+(\.\d+)+)", policy)
    return found[1] if found else None


def survey(
    paths: Mapping[str, str], devices: Mapping[str, DiskDeclaration], nodes: Sequence[str]
) -> Survey | ShortSurvey:
    """`nodes` are the device files that the suite's stacks ask for."""
    exposed = permissions.exposed(permissions.sources())
    if exposed:
        raise Refusal(exposed)
    facts: ShortSurvey = {
        **machine(),
        "identity": identity(),
        "busy": runs.busy(),
        "runs": {"running": runs.running(), "unfetched": runs.unfetched()},
    }
    if facts["busy"]:
        # The rest would disturb that run.
        return facts
    present = [node for node in nodes if os.path.exists(node)]
    full: Survey = {
        **facts,
        "nodes": present,
        "address": address.default(),
        "board": pi_tools.survey() if facts["hardware"]["raspberry_pi"] else None,
        # Now, so that nothing is downloaded for guests that cannot run.
        "kvm_obstacle": kvm.status(facts).get("reason") if "/dev/kvm" in present else None,
        "devices": {name: _disk(name, declared) for name, declared in devices.items()},
        "kvm_module": kvm.vendor_module(),
        "places": {name: place(path) for name, path in paths.items()},
        "folders": folders.survey(),
        "docker_obstacle": docker_config.obstacle(),
        "docker_version": docker_version(),
    }
    return full
