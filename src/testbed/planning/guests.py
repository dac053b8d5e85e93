"""The stacks that start a guest: its size, and what a release, a host or a case rules out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.host import storage, units, workloads
from testbed.host.errors import Refusal
from testbed.host.vm import ext4, firecracker_config, guest

# Firecracker's limit, Kata's default and Kata's least.
_MOST_CPUS, _USUAL_MEMORY, _LEAST_MEMORY = 32, 2 << 30, 256 << 20
# The last release whose agent mounts 9p.
_LAST_9P = (3, 28)


def _release(stack: Mapping[str, Any]) -> tuple[int, ...]:
    runtime = stack["components"]["runtime"]
    try:
        return units.release(runtime["version"])
    except ValueError as error:
        raise Refusal(
            f"the version of {runtime['name']} decides its configuration, but {error}; mend the pin"
        ) from error


def complete(stack: dict[str, Any], survey: Mapping[str, Any]) -> None:
    """Add the guest's size for a suite without resources, and what its release decides."""
    hardware, release = survey["hardware"], _release(stack)
    memory = min(_USUAL_MEMORY, hardware["memory"] >> 29 << 28)
    stack["guest"] = {"cpus": len(hardware["cpus"]), "memory": max(memory, _LEAST_MEMORY)}
    if stack["interface"] != "firecracker":
        return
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
    if settings["hypervisor"] == "clh" and survey["hardware"]["gic"] == 2:
        return "cloud-hypervisor needs a GICv3, and this host, like a Pi 4, has a GICv2; use kata"
    return None


def cannot_give(
    stack: Mapping[str, Any], case: Mapping[str, Any], place: Mapping[str, Any] | None
) -> str | None:
    if case["resources"].get("cpus", 1) % 1:
        return "a guest has whole CPUs; give resources.cpus a whole number"
    size = guest.size(stack, case["resources"])
    if stack["interface"] == "firecracker" and size.cpus > _MOST_CPUS:
        return f"Firecracker has {_MOST_CPUS} CPUs at most; set resources.cpus or cpuset"
    if size.mebibytes << 20 < _LEAST_MEMORY:
        return f"a guest needs {units.mebibytes(_LEAST_MEMORY)}; raise resources.memory"
    if place is None:
        return None
    if place["kind"] == "rootfs" and stack["settings"].get("block"):
        return "Kata shares a container's root, whatever its storage is; compare on `disk`"
    file = workloads.of(case).file_size(case["params"])
    if place["kind"] == "container-tmpfs" and file + _LEAST_MEMORY > size.mebibytes << 20:
        return (
            f"the file does not fit into the guest's {size.mebibytes} MiB; raise resources.memory"
        )
    needed = file + ext4.size_for(file) + storage.HEADROOM
    if guest.takes_disk(stack) and "folder" in place and needed > place.get("free", needed):
        return (
            f"with the guest's disk, the case needs {units.mebibytes(needed)} on "
            f"{case['storage']}; lower size, or make room"
        )
    return None
