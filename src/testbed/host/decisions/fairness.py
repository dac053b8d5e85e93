"""The rules for when two stacks have not measured the same thing in a case."""

from __future__ import annotations

from typing import Collection, Iterable, NamedTuple

from ..model import CaseKey

# `testbed verify` compares these sentences with stored ones. To change what a reader sees, edit
# `testbed.reporting.rewording`.
MISMATCH = "a side saw other resources or another filesystem than the suite asked for"
NOT_EVICTED = "a cold cache was asked, and one side kept the file cached"
NOT_DIRECT = "direct I/O was asked, and one side went through the host's cache"
CACHE_OUTSIDE_LIMIT = "memory was limited, and one side had a cache outside that limit"
DEVICE_NOT_REACHED = "direct or synced I/O was asked, and a side did not reach the device"
DEVICE_UNKNOWN = "direct or synced I/O was asked, and nothing shows that it reached the device"


class Flags(NamedTuple):
    """The flags that some of a cell's valid samples have, and those that all of them have."""

    some: frozenset[str]
    every: frozenset[str]


def flags(samples: Iterable[Collection[str]]) -> Flags:
    """Summarize the flags of each of a cell's valid samples."""
    distinct = {frozenset(each) for each in samples} or {frozenset()}
    some = frozenset().union(*distinct)
    return Flags(some, some.intersection(*distinct))


def unfair(case: CaseKey, stack: Flags, baseline: Flags) -> str | None:
    """Return why two cells of a case cannot be compared, or None."""
    some = stack.some | baseline.some
    uneven = some - (stack.every & baseline.every)
    if "mismatch" in some:
        return MISMATCH
    if "not-evicted" in some:
        return NOT_EVICTED
    if "not-direct" in uneven:
        return NOT_DIRECT
    if "memory" in case["resources"] and "host-cached" in uneven:
        return CACHE_OUTSIDE_LIMIT
    if case["params"].get("direct") or case["params"].get("fsync"):
        if "host-cached" in some:
            return DEVICE_NOT_REACHED
        if "cache-unknown" in some:
            return DEVICE_UNKNOWN
    return None
