"""Summarizing a perf profile: the share of each category of work, and the busiest symbols.

A profile is stored as folded stacks: each line has a call stack and its weight.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from testbed.host.linux import folding
from testbed.store import schema

from . import profile_rules
from .profile_rules import any_of

APPLICATION, GUEST, OTHER = "application", "guest", "other"
_TOP = 20
# With the clock event an idle CPU is sampled too. Only its interrupts are work, and from method 2
# on also its wake-ups and its switches to other tasks.
_WORK_WHEN_IDLE = {
    1: re.compile(r"softirq|handle_irq_event"),
    2: re.compile(r"softirq|handle_irq_event|^(try_to_wake_up|sched_ttwu_pending|schedule_idle)$"),
}
# In a container, perf names the idle task after any process outside: all of them have the id 0.
_IDLE = frozenset(("do_idle", "cpu_startup_entry"))
# Under gVisor the application runs in nameless processes, from the sandbox's memory or its files.
_STUB = ("exe", "runsc*")


class Shares(TypedDict):
    """Where a profile's time went, in percent of the sandbox's and the kernel's work."""

    categories: dict[str, float]
    # The symbols with the most time of their own.
    symbols: dict[str, float]


def categories(method: int = 2) -> list[str]:
    """Return the names of all categories, in the order in which they are shown."""
    ruled = dict.fromkeys(rule.category for rule in profile_rules.load(method).kernel)
    return [*ruled, APPLICATION, OTHER] if method == 1 else [*ruled, APPLICATION, GUEST, OTHER]


def category(stack: str, programs: Sequence[str], method: int = 2) -> str | None:
    """Return the category of one folded call stack, or None if it is not the sandbox's work.

    `programs` are the names of the workload's processes.
    """
    if method > 1 and stack in (folding.OUTSIDE, folding.GUEST):
        return GUEST if stack == folding.GUEST else None
    process, *frames = stack.split(";")
    kernel = [frame[:-4].partition(".")[0] for frame in frames if frame.endswith("_[k]")]
    idle = process.startswith(folding.IDLE) or not _IDLE.isdisjoint(kernel)
    if idle and not any(map(_WORK_WHEN_IDLE[method].search, kernel)):
        return None
    if not frames:
        return OTHER
    rules = profile_rules.load(method)
    if frames[-1].endswith("_[k]"):
        return rules.of_kernel(process, kernel) or OTHER
    file = frames[-1].partition("`")[0]
    in_stub = any_of(_STUB).match(process) and not file.startswith(("runsc", "exe", "["))
    if in_stub or any_of(programs).match(process):
        return APPLICATION
    return rules.of_helper(frames) or OTHER


def read(folded: Path) -> Iterator[tuple[str, int]]:
    """Yield each call stack of a file of folded stacks, with its weight."""
    for number, line in enumerate(schema.contents(folded).decode(errors="replace").split("\n"), 1):
        stack, _, weight = line.rpartition(" ")
        if weight.isdecimal() and len(weight) < 30:
            yield stack, int(weight)
        elif line:
            raise schema.Damage(f"{folded}:{number}: this is no folded stack; restore it")


def shares(folded: Path, programs: Sequence[str], method: int = 2) -> Shares:
    """Read a file of folded stacks, and add up the share of each category and symbol."""
    kinds: Counter[str] = Counter(dict.fromkeys(categories(method), 0))
    symbols: Counter[str] = Counter()
    for stack, weight in read(folded):
        kind = category(stack, programs, method)
        if kind:
            kinds[kind] += weight
            symbols[stack.rpartition(";")[2]] += weight
    total = kinds.total()
    return {
        "categories": {k: round(100 * n / total, 2) for k, n in kinds.items() if total},
        "symbols": {k: round(100 * n / total, 2) for k, n in symbols.most_common(_TOP) if n},
    }


def on_host(by_category: Mapping[str, float]) -> dict[str, float]:
    """Return the shares without the time inside a guest, as Lee et al. (2023) give theirs."""
    rest = {name: share for name, share in by_category.items() if name != GUEST}
    if not by_category.get(GUEST):
        return rest
    total = sum(rest.values())
    return {name: round(100 * share / total, 2) for name, share in rest.items() if total}
