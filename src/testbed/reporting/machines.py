"""What decides a host's figures, as text. A fact that its host.json lacks is left out."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from testbed.host.runtimes.vm import guest
from testbed.results.reading import governor_in_force
from testbed.results.samples import Case
from testbed.results.summary import Analysis

# A guest's figures in these grow with its size.
_SIZED = ("lifecycle", "footprint", "density")
_OF_THE_HOST = {
    "Sockets": ("hardware", "sockets"),
    "NUMA nodes": ("hardware", "numa_nodes"),
    "Cores": ("hardware", "cores"),
    "SMT": ("hardware", "smt"),
    "Governor": ("hardware", "governor"),
    "Frequency driver": ("hardware", "scaling_driver"),
    "Idle driver": ("hardware", "idle_driver"),
    "Microcode": ("hardware", "microcode"),
    "Clock source": ("kernel", "clock_source"),
    "Address bits": ("kernel", "address_bits"),
    "AppArmor": ("kernel", "apparmor"),
}
_OF_A_STACK = {"storage_driver": "storage driver", "apparmor": "AppArmor"}


def guests(analysis: Analysis, case: Case) -> str:
    """The size of the guests that were measured in a case whose figures depend on it."""
    if case.fields["workload"] not in _SIZED:
        return ""
    proofs = analysis.results.hosts.get(case.host, {}).get("stacks", {})
    stacks: dict[str, dict[str, None]] = defaultdict(dict)
    for cell in analysis.cases[case]:
        if cell.ok and "guest" in proofs.get(cell.stack, {}):
            stacks[str(guest.size(proofs[cell.stack], case.fields["resources"]))][cell.stack] = None
    return " ".join(f"Guests of {', '.join(names)} have {size}." for size, names in stacks.items())


def _facts(host: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for label, (part, key) in _OF_THE_HOST.items():
        yield label, governor_in_force(host) if key == "governor" else host[part].get(key)
    kinds = host["hardware"].get("core_types", ())
    if len(kinds) > 1:
        yield "CPUs by type of core", " and ".join(kind["cpus"] for kind in kinds)
    pages = host["kernel"].get("huge_pages", {})
    yield "Transparent huge pages", pages.get("transparent")
    reserved = (f"{count} of {size}" for size, count in pages.get("static", {}).items() if count)
    yield "Reserved huge pages", ", ".join(reserved)
    for name, place in host["storage"].items():
        for disk, drive in place.get("drives", {}).items():
            known = (f"{key.replace('_', ' ')} {value}" for key, value in drive.items() if value)
            yield f"Disk {disk} under {name}", ", ".join(known)


def facts(host: Mapping[str, Any]) -> dict[str, str]:
    """By label."""
    found = {}
    for label, value in _facts(host):
        if isinstance(value, bool):
            found[label] = "on" if value else "off"
        elif value:
            found[label] = str(value)
    return found


def columns(host: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The key and heading of each optional fact that some stack of the host has."""
    proofs = host["stacks"].values()
    return [(key, label) for key, label in _OF_A_STACK.items() if any(p.get(key) for p in proofs)]
