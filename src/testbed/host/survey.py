"""The survey: the facts about a host that the planner needs. It changes nothing on the host."""

from __future__ import annotations

import os
import re
from typing import Mapping, Sequence

from .common import paths, process
from .common.errors import Refusal
from .common.files import read_text
from .engines.docker import docker_config
from .linux import address, cpu_layout, disks, folders, hardware, kvm, mounts, permissions
from .linux.devices import describe_disk, describe_place
from .linux.machine import describe as machine
from .linux.machine import identity, refresh_tuned, wsl
from .model import (
    CgroupSetting,
    DiskDeclaration,
    RefusedDisk,
    ShortSurvey,
    Survey,
    SurveyedDisk,
    SurveyedPath,
)
from .provision import apt, boot, pi_tools
from .state import runs

__all__ = ["machine", "place", "refresh_tuned", "survey", "wsl"]


def place(path: str) -> SurveyedPath:
    """Describe a storage folder: its filesystem, its disks and its free space."""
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
    """Describe a declared disk and what provisioning would do with it, or why it is refused."""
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


def _kvm_skip_reason(facts: ShortSurvey) -> str | None:
    """Return why KVM cannot be used, or None if it can."""
    status = kvm.status(facts)
    return None if status["usable"] else status["reason"]


def docker_version() -> str | None:
    """Return the version of the system's Docker, or else of the one that apt would install."""
    found = re.search(r"^Docker version (\d+(\.\d+)+)", process.run(["dockerd", "-v"], 60).text)
    if not found:
        policy = process.run(["apt-cache", *apt.NO_CACHES, "policy", "docker.io"], 120).text
        found = re.search(r"Candidate: (?:\d+:)?(\d+(\.\d+)+)", policy)
    return found[1] if found else None


def survey(
    paths: Mapping[str, str],
    devices: Mapping[str, DiskDeclaration],
    nodes: Sequence[str],
    cgroups: CgroupSetting | None = None,
) -> Survey | ShortSurvey:
    """Survey this host. A busy host returns only the short survey.

    `paths` and `devices` are the declared folders and disks, by storage name. `nodes` are the
    device files that the suite's stacks need. With `cgroups`, it checks that the kernel command
    line can be set for that mode.
    """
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
        # The other checks would disturb the run in progress.
        return facts
    present = [node for node in nodes if os.path.exists(node)]
    full: Survey = {
        **facts,
        "nodes": present,
        "address": address.default(),
        "board": pi_tools.survey() if facts["hardware"]["raspberry_pi"] else None,
        # Checked this early so that nothing is downloaded for guests that cannot run.
        "kvm_obstacle": _kvm_skip_reason(facts) if "/dev/kvm" in present else None,
        "devices": {name: _disk(name, declared) for name, declared in devices.items()},
        "kvm_module": kvm.vendor_module(),
        "places": {name: place(path) for name, path in paths.items()},
        "folders": folders.survey(),
        "boot_obstacle": boot.obstacle(facts, cgroups) if cgroups else None,
        "docker_obstacle": docker_config.skip_reason(),
        "docker_version": docker_version(),
        "layout": cpu_layout.read(facts["hardware"]["cpus"], cpu_layout.allowed_nodes()),
    }
    return full
