"""The stacks that start a guest: its size, and what a release, a host or a case rules out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypedDict

from testbed.host import workloads
from testbed.host.common import units
from testbed.host.common.errors import Refusal
from testbed.host.runtimes import firecracker_config, kata
from testbed.host.runtimes.vm import ext4, guest
from testbed.host.workloads import data_files
from testbed.host.workloads.base import Offer

# As many as a Pi 4 has, so that a guest's start and footprint do not grow with its host.
USUAL_CPUS = 4
# Kata's default and Kata's least.
_USUAL_MEMORY, _LEAST_MEMORY = 2 << 30, 256 << 20
_MEMORY_STEP = 1 << 30
_FIRECRACKER_CPUS = 32
# Kata lowers a larger number without a word. By the version of Arm's GIC; x86_64 has none.
_KATA_CPUS = {None: 240, 2: 8, 3: 123}
# The parameters that say how many CPUs a workload keeps busy.
_PARALLEL = ("threads", "workers", "streams")
# The workloads that start a thread for each CPU that they see.
_ON_EVERY_CPU = ("resnet",)
_KATA_RELEASES = "https://github.com/kata-containers/kata-containers/releases/"
# The last release whose agent mounts 9p.
_LAST_9P = (3, 28)


class Guest(TypedDict):
    """A guest's size where the resources give none."""

    cpus: int
    memory: int


def _release(stack: Mapping[str, Any]) -> tuple[int, ...]:
    runtime = stack["components"]["runtime"]
    try:
        return units.release(runtime["version"])
    except ValueError as error:
        raise Refusal(
            f"the version of {runtime['name']} decides its configuration, but {error}; mend the pin"
        ) from error


def _most_memory(hardware: Mapping[str, Any]) -> int:
    """Half of the host's, in whole steps of the least."""
    return max(int(hardware["memory"]) // 2 // _LEAST_MEMORY, 1) * _LEAST_MEMORY


def _usual(hardware: Mapping[str, Any]) -> Guest:
    return {
        "cpus": min(USUAL_CPUS, len(hardware["cpus"])),
        "memory": min(_USUAL_MEMORY, _most_memory(hardware)),
    }


def for_case(case: Mapping[str, Any], offer: Offer, hardware: Mapping[str, Any]) -> Guest:
    """The usual size, grown until the case is the same work in a guest as in a container."""
    workload, params, usual = workloads.of(case), case["params"], _usual(hardware)
    busy = [params[key] for key in _PARALLEL if key in params and key in workload.params]
    if case["workload"] in _ON_EVERY_CPU:
        busy.append(len(hardware["cpus"]))
    cpus = min(max([usual["cpus"], *busy]), len(hardware["cpus"]))

    def fits(memory: int) -> bool:
        if case["storage"] == "container-tmpfs" and not _holds_file(case, memory):
            return False
        return not workload.skip_reason(params, replace(offer, memory=memory))

    most = _most_memory(hardware)
    sizes = (*range(usual["memory"], most, _MEMORY_STEP), most)
    return {"cpus": cpus, "memory": next(filter(fits, sizes), most)}


def _holds_file(case: Mapping[str, Any], memory: int) -> bool:
    """The guest's kernel takes more of a larger memory: up to a tenth."""
    return workloads.of(case).file_size(case["params"]) + max(_LEAST_MEMORY, memory // 10) <= memory


def complete(stack: dict[str, Any], survey: Mapping[str, Any]) -> None:
    """Add the guest's usual size, its limit, and what its release decides."""
    hardware, release = survey["hardware"], _release(stack)
    stack["guest"] = _usual(hardware)
    if stack["interface"] == "kata":
        # Where an Arm host does not tell, Kata assumes a GICv3.
        gic = (hardware["gic"] or 3) if hardware["arch"] == "aarch64" else None
        stack["most_cpus"] = _KATA_CPUS[gic]
    if stack["interface"] != "firecracker":
        return
    stack["most_cpus"] = _FIRECRACKER_CPUS
    name = f"Firecracker {stack['components']['runtime']['version']}"
    if release < firecracker_config.CONFIG_FILE:
        raise Refusal(f"{name} has no configuration file; pin 0.19 or later")
    if release < firecracker_config.INITRD and "initrd" in stack["settings"]:
        raise Refusal(f"{name} takes no initrd; pin 0.21 or later, or a kernel that needs none")
    if release < firecracker_config.CACHE_TYPE:
        stack["settings"]["cache_type"] = "none"


def obstacle(stack: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    if stack["interface"] != "kata":
        return None
    settings, runtime, release = stack["settings"], stack["components"]["runtime"], _release(stack)
    if release[0] != 3:
        return f"the testbed configures Kata 3, and not {runtime['version']}; pin a release of that"
    if settings["shared_fs"] == "9p" and release > _LAST_9P:
        return f"the agent of Kata {runtime['version']} has no 9p; pin {runtime['name']} to 3.28.0"
    if settings.get("dax") and runtime.get("origin", {}).get("url", "").startswith(_KATA_RELEASES):
        return f"Kata's releases have a QEMU without DAX; {kata.DAX_REMEDY}"
    if settings["template"] and stack["engine"] in ("containerd-cri", "crio"):
        # The pod's name is part of the configuration that Kata compares with its template's.
        return f"Kata boots a pod's guest, and does not clone it; use containerd/{stack['variant']}"
    if settings["hypervisor"] == "clh" and survey["hardware"]["gic"] == 2:
        return "cloud-hypervisor needs a GICv3, and this host, like a Pi 4, has a GICv2; use kata"
    return None


def cannot_give(
    stack: Mapping[str, Any], case: Mapping[str, Any], place: Mapping[str, Any] | None
) -> str | None:
    if case["resources"].get("cpus", 1) % 1:
        return "a guest has whole CPUs; give resources.cpus a whole number"
    size = guest.size(guest.sized(stack, case), case["resources"])
    if size.cpus > stack.get("most_cpus", size.cpus):
        return (
            f"a guest of {stack['interface'].title()} has {stack['most_cpus']} CPUs at most, and "
            "the case uses more; give it a resources.cpuset of no more than that"
        )
    if size.mebibytes << 20 < _LEAST_MEMORY:
        return f"a guest needs {units.mebibytes(_LEAST_MEMORY)}; raise resources.memory"
    if place is None:
        return None
    if place["kind"] == "rootfs" and stack["settings"].get("block"):
        return "Kata shares a container's root, whatever its storage is; compare on `disk`"
    file = workloads.of(case).file_size(case["params"])
    if place["kind"] == "container-tmpfs" and not _holds_file(case, size.mebibytes << 20):
        return (
            f"the file does not fit into the guest's {size.mebibytes} MiB; raise resources.memory"
        )
    needed = file + ext4.size_for(file) + data_files.HEADROOM
    if guest.takes_disk(stack) and "folder" in place and needed > place.get("free", needed):
        return (
            f"with the guest's disk, the case needs {units.mebibytes(needed)} on "
            f"{case['storage']}; lower size, or make room"
        )
    return None
