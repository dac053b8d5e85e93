"""Processors, memory and drives, as sysfs describes them. An unknown value is None."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable, TypedDict

from ..common import units
from ..common.files import read_text
from ..model import CoreType, Drive, HugePages

SYS = Path("/sys")
_CPU = "devices/system/cpu"


class Topology(TypedDict):
    """The processors' layout. `machine.describe` copies it into the host's description."""

    sockets: int | None
    numa_nodes: int | None
    cores: int | None
    smt: bool | None
    core_types: list[CoreType]


class Drivers(TypedDict):
    """The processors' frequency and idle drivers and microcode, for `machine.describe`."""

    governor: str | None
    scaling_driver: str | None
    idle_driver: str | None
    microcode: str | None


def _first(folder: Path, *names: str) -> str | None:
    """Return the text of the first of these files that has any."""
    return next(filter(None, (read_text(folder / name) for name in names)), None)


def _selected(path: Path) -> str | None:
    """Return the selected value from a list such as `always [madvise] never`."""
    text = read_text(path)
    match = re.search(r"\[(.+?)\]", text or "")
    return match[1] if match else text


def online(sys: Path) -> dict[int, Path]:
    """Return each online CPU's sysfs folder by its number. An offline CPU has no topology."""
    folders = {int(path.name[3:]): path for path in (sys / _CPU).glob("cpu[0-9]*")}
    return {n: folders[n] for n in sorted(folders) if _siblings(folders[n])}


def _siblings(cpu: Path) -> str | None:
    """Return the CPUs that share this one's core, without the NUL that some kernels append."""
    text = read_text(cpu / "topology/thread_siblings_list")
    return text and text.rstrip("\0\n")


def caches(cpu: Path) -> Iterable[tuple[int, str | None, int]]:
    """Yield the level, the sharing CPUs and the size in bytes of each cache that holds data."""
    for index in cpu.glob("cache/index*"):
        size, level = read_text(index / "size") or "", read_text(index / "level")
        if level and re.fullmatch(r"\d+K", size) and read_text(index / "type") != "Instruction":
            yield int(level), read_text(index / "shared_cpu_list"), int(size[:-1]) << 10


def last_level_cache(sys: Path = SYS) -> int | None:
    """Return the total size of all last-level caches, in bytes."""
    every = {cache for cpu in (sys / _CPU).glob("cpu[0-9]*") for cache in caches(cpu)}
    last = max((level for level, _, _ in every), default=None)
    return sum(size for level, _, size in every if level == last) or None


def core_types(cpus: dict[int, Path]) -> list[CoreType]:
    """Group the cores into types by thread count, level 2 cache and Arm part number.

    Frequency is ignored, since a processor lets its best cores run a little faster.
    """
    groups: dict[tuple[int, int | None, str | None], list[int]] = {}
    for number, cpu in cpus.items():
        threads = len(units.cpu_numbers(_siblings(cpu)))
        cache = next((size for level, _, size in caches(cpu) if level == 2), None)
        part = read_text(cpu / "regs/identification/midr_el1")
        groups.setdefault((threads, cache, part), []).append(number)
    types: list[CoreType] = []
    for (threads, cache, _), numbers in groups.items():
        texts = (read_text(cpus[n] / "cpufreq/cpuinfo_max_freq") or "" for n in numbers)
        hertz = [int(text) * 1000 for text in texts if text.isdigit()]
        types.append(
            {
                "cpus": units.cpuset(",".join(map(str, numbers))),
                "threads_per_core": threads,
                "level_2_cache": cache,
                "max_frequency": max(hertz, default=None),
            }
        )
    return types


def topology(sys: Path = SYS) -> Topology:
    """Count the sockets, NUMA nodes and cores, and list the core types."""
    cpus = online(sys)
    sockets = {read_text(cpu / "topology/core_siblings_list") for cpu in cpus.values()} - {None}
    cores = {_siblings(cpu) for cpu in cpus.values()}
    return {
        "sockets": len(sockets) or None,
        "numa_nodes": len(list(sys.glob("devices/system/node/node[0-9]*"))) or None,
        "cores": len(cores) or None,
        "smt": len(cpus) > len(cores) if cpus else None,
        "core_types": core_types(cpus),
    }


def drivers(sys: Path = SYS) -> Drivers:
    """Read the CPUs' governor, drivers and microcode. Values that differ are joined by commas."""
    cpus = online(sys).values()

    def of_all(name: str) -> str | None:
        return ", ".join(sorted({*filter(None, (read_text(cpu / name) for cpu in cpus))})) or None

    return {
        "governor": of_all("cpufreq/scaling_governor"),
        "scaling_driver": of_all("cpufreq/scaling_driver"),
        "idle_driver": read_text(sys / _CPU / "cpuidle/current_driver"),
        "microcode": of_all("microcode/version"),
    }


def mitigations(sys: Path = SYS) -> dict[str, str | None]:
    """Return the kernel's status line for each known CPU vulnerability."""
    return {path.name: read_text(path) for path in sorted((sys / _CPU).glob("vulnerabilities/*"))}


def clock_source(sys: Path = SYS) -> str | None:
    return read_text(sys / "devices/system/clocksource/clocksource0/current_clocksource")


def huge_pages(sys: Path = SYS) -> HugePages:
    """Read the transparent huge page settings and the sizes of the static pools."""
    pools = sorted(sys.glob("kernel/mm/hugepages/hugepages-*"))
    return {
        "transparent": _selected(sys / "kernel/mm/transparent_hugepage/enabled"),
        "defrag": _selected(sys / "kernel/mm/transparent_hugepage/defrag"),
        "static": {
            pool.name.partition("-")[2]: int(read_text(pool / "nr_hugepages") or 0)
            for pool in pools
        },
    }


def drive(name: str, sys: Path = SYS) -> Drive:
    """Describe a whole disk, such as nvme0n1. NVMe, SCSI and SD cards use different file names."""
    disk = sys / "block" / name
    return {
        "model": _first(disk / "device", "model", "name"),
        "firmware": _first(disk / "device", "firmware_rev", "rev", "fwrev"),
        "scheduler": _selected(disk / "queue/scheduler"),
        "write_cache": read_text(disk / "queue/write_cache"),
    }
