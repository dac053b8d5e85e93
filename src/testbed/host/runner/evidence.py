"""What a sandbox saw from inside, set against what the suite asked for."""

from __future__ import annotations

from typing import Any, Mapping

from ..common import units


def _memory(seen: Mapping[str, str]) -> int | None:
    """The smaller of the kernel's memory and the cgroup's limit."""
    total, limit = seen.get("memory", ""), seen.get("memory_limit", "")
    sizes = [int(total) << 10] if total.isdigit() else []
    return min(sizes + ([int(limit)] if limit.isdigit() else []), default=None)


def _cpus(seen: Mapping[str, str]) -> int | None:
    sets = [seen[key] for key in ("cpus", "Cpus_allowed_list") if seen.get(key)]
    return min((len(units.cpu_numbers(each)) for each in sets), default=None)


def _quota(seen: Mapping[str, str]) -> float | None:
    quota, _, period = seen.get("quota", "").partition(" ")
    return int(quota) / int(period) if quota.isdigit() and period.isdigit() else None


def recorded(seen: Mapping[str, str]) -> dict[str, Any]:
    found = {
        **{key: seen.get(key) for key in ("kernel", "filesystem")},
        "cpus": _cpus(seen),
        "cpu_quota": _quota(seen),
        "memory": _memory(seen),
        "seccomp": seen.get("Seccomp"),
        "store_bypass": seen.get("Speculation_Store_Bypass"),
    }
    return {key: value for key, value in found.items() if value}


def mismatches(
    stack: Mapping[str, Any],
    resources: Mapping[str, Any],
    fstype: str | None,
    seen: Mapping[str, str],
) -> dict[str, Any]:
    """What was asked, wherever the sandbox saw something else. A guest's is a rejection instead."""
    if stack["guest"]:
        return {}
    found, asked = recorded(seen), {}
    shared = stack["isolation"] == "shared-kernel"
    if "cpuset" in resources and "cpus" in found:
        asked["cpus"] = len(units.cpu_numbers(resources["cpuset"]))
    # Not every engine shows a sandbox its cgroup, and gVisor's is not the host's.
    if "cpus" in resources and shared and seen.get("quota", "").strip():
        asked["cpu_quota"] = resources["cpus"]
    if "memory" in resources and (seen.get("memory_limit") or not shared):
        asked["memory"] = units.size_bytes(resources["memory"])
    differing: dict[str, Any] = {
        key: value for key, value in asked.items() if abs(found.get(key, 0) / value - 1) > 0.01
    }
    if fstype and shared and found.get("filesystem", fstype) != fstype:
        differing["filesystem"] = fstype
    return differing
