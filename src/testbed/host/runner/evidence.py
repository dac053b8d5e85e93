"""Reads what a sandbox reported about itself, and compares it with what the suite asked for."""

from __future__ import annotations

from typing import Mapping

from ..common import units
from ..model import Resources, SandboxView, Stack


def _memory(seen: Mapping[str, str]) -> int | None:
    """Return the sandbox's memory in bytes: the kernel's total, or its cgroup's limit if lower."""
    total, limit = seen.get("memory", ""), seen.get("memory_limit", "")
    sizes = [int(total) << 10] if total.isdigit() else []
    return min(sizes + ([int(limit)] if limit.isdigit() else []), default=None)


def _cpus(seen: Mapping[str, str]) -> int | None:
    sets = [seen[key] for key in ("cpus", "Cpus_allowed_list") if seen.get(key)]
    return min((len(units.cpu_numbers(each)) for each in sets), default=None)


def _quota(seen: Mapping[str, str]) -> float | None:
    quota, _, period = seen.get("quota", "").partition(" ")
    return int(quota) / int(period) if quota.isdigit() and period.isdigit() else None


def recorded(seen: Mapping[str, str]) -> SandboxView:
    """Return the facts to store with a sample, from its sandbox's report. Unknowns are left out."""
    view: SandboxView = {}
    if kernel := seen.get("kernel"):
        view["kernel"] = kernel
    if filesystem := seen.get("filesystem"):
        view["filesystem"] = filesystem
    if cpus := _cpus(seen):
        view["cpus"] = cpus
    if quota := _quota(seen):
        view["cpu_quota"] = quota
    if memory := _memory(seen):
        view["memory"] = memory
    if seccomp := seen.get("Seccomp"):
        view["seccomp"] = seccomp
    if store_bypass := seen.get("Speculation_Store_Bypass"):
        view["store_bypass"] = store_bypass
    return view


def _differs(found: float, asked: float) -> bool:
    return abs(found / asked - 1) > 0.01


def mismatches(
    stack: Stack, resources: Resources, fstype: str | None, seen: Mapping[str, str]
) -> SandboxView:
    """Return each requested limit or filesystem for which the sandbox saw something else.

    It is empty for a guest, whose sample is rejected for such a difference instead of flagged.
    """
    if stack["guest"]:
        return {}
    found = recorded(seen)
    asked: SandboxView = {}
    shared = stack["isolation"] == "shared-kernel"
    if "cpuset" in resources and "cpus" in found:
        cpus = len(units.cpu_numbers(resources["cpuset"]))
        if _differs(found["cpus"], cpus):
            asked["cpus"] = cpus
    # Not every engine shows a sandbox its cgroup, and a user-space kernel's is not the host's.
    shows_quota = shared and seen.get("quota", "").strip()
    if (
        "cpus" in resources
        and shows_quota
        and _differs(found.get("cpu_quota", 0), resources["cpus"])
    ):
        asked["cpu_quota"] = resources["cpus"]
    if "memory" in resources and (seen.get("memory_limit") or not shared):
        memory = units.size_bytes(resources["memory"])
        if _differs(found.get("memory", 0), memory):
            asked["memory"] = memory
    if fstype and shared and found.get("filesystem", fstype) != fstype:
        asked["filesystem"] = fstype
    return asked
