"""The cores and memory nodes that placement can choose from, as sysfs describes them."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Collection

from ..common import units
from ..common.files import read_text
from ..model.placement import Core, CpuLayout, MemoryNode
from . import hardware


def _listed(path: Path) -> list[int]:
    """Return the numbers in a file such as `0-3,8`. Some kernels write `(null)` for none."""
    found = re.match(r"\d[\d,-]*", read_text(path) or "")
    return units.cpu_numbers(found[0]) if found else []


def _number(path: Path) -> int:
    found = re.match(r"\d+", read_text(path) or "")
    return int(found[0]) if found else 0


def _cpus_of(node: Path) -> set[int]:
    found = re.match(r"[0-9a-f,]+", read_text(node / "cpumap") or "")
    mask = int(found[0].replace(",", ""), 16) if found else 0
    return {cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1}


def _memory(node: Path) -> int | None:
    found = re.search(r"MemTotal:\s+(\d+)", read_text(node / "meminfo") or "")
    return int(found[1]) << 10 if found else None


def allowed_nodes() -> list[int] | None:
    """Return the NUMA nodes on which this process may have memory, or None if that is unknown."""
    found = re.search(r"^Mems_allowed_list:\s+(\S+)", read_text("/proc/self/status") or "", re.M)
    return units.cpu_numbers(found[1]) if found else None


def read(
    cpus: Collection[int], mems: Collection[int] | None, sys: Path = hardware.SYS
) -> CpuLayout:
    """Return the whole cores among `cpus`, and the nodes among `mems` that have memory.

    The scheduler balances no load over isolated CPUs, and a system call costs more on a tickless
    one, so both are left out.
    """
    system = sys / "devices/system"
    usable = {*cpus} - {*_listed(system / "cpu/isolated"), *_listed(system / "cpu/nohz_full")}
    folders = {int(path.name[4:]): path for path in system.glob("node/node[0-9]*")}
    members = {number: _cpus_of(folders[number]) for number in sorted(folders)}
    online = hardware.online(sys)
    kinds = {
        cpu: index
        for index, kind in enumerate(hardware.core_types(online))
        for cpu in units.cpu_numbers(kind["cpus"])
    }
    cores: list[Core] = []
    for number, folder in online.items():
        threads = [n for n in _listed(folder / "topology/thread_siblings_list") if n in online]
        if threads[:1] != [number] or not usable.issuperset(threads):
            continue
        last = max(hardware.caches(folder), key=lambda cache: cache[0], default=None)
        cores.append(
            {
                "cpus": threads,
                "nodes": [node for node in members if number in members[node]],
                "kind": kinds[number],
                "cache": last[1] if last else None,
                "capacity": _number(folder / "cpu_capacity"),
                "frequency": _number(folder / "cpufreq/cpuinfo_max_freq"),
            }
        )
    nodes: list[MemoryNode] = []
    for number in members:
        memory = _memory(folders[number])
        if memory != 0 and (mems is None or number in mems):
            nodes.append({"number": number, "memory": memory})
    return {"cores": cores, "nodes": nodes}
