"""Summarizing a perf profile: the share of each category of work, and the busiest symbols.

A profile is stored as folded stacks: each line has a call stack and its weight.
"""

from __future__ import annotations

import fnmatch
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypedDict

from ruamel.yaml import YAML

from testbed.store import schema

APPLICATION, OTHER = "application", "other"
_TOP = 20
# With the clock event an idle CPU is sampled too, and only its interrupts are work.
_INTERRUPT = re.compile(r"softirq|handle_irq_event")
# In a container, perf names the idle task after any process outside: all of them have the id 0.
_IDLE = frozenset(("do_idle", "cpu_startup_entry"))
# Under gVisor the application runs in nameless processes, from the sandbox's memory or its files.
_STUB = ("exe", "runsc*")


class Shares(TypedDict):
    """Where a profile's time went, in percent of the time that was not idle."""

    categories: dict[str, float]
    # The symbols with the most time of their own.
    symbols: dict[str, float]


class _Rule(NamedTuple):
    """An entry of profile_rules.yml, which explains the keys."""

    category: str
    anywhere: re.Pattern[str]
    leaf: re.Pattern[str]
    unless: re.Pattern[str]


def _any_of(names: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, names)) or "(?!)")


@cache
def _rules() -> list[_Rule]:
    table = YAML(typ="safe").load(Path(__file__).with_name("profile_rules.yml"))
    return [
        _Rule(
            category=rule["category"],
            anywhere=_any_of(rule.get("anywhere", ())),
            leaf=_any_of(rule.get("leaf", ())),
            unless=_any_of(rule.get("unless", ())),
        )
        for rule in table
    ]


def categories() -> list[str]:
    """Return the names of all categories, in the order in which they are shown."""
    return [*(rule.category for rule in _rules()), APPLICATION, OTHER]


def category(stack: str, programs: Sequence[str]) -> str | None:
    """Return the category of one folded call stack, or None if the CPU was idle.

    `programs` are the names of the workload's processes.
    """
    process, *frames = stack.split(";")
    kernel = [frame[:-4].partition(".")[0] for frame in frames if frame.endswith("_[k]")]
    idle = process.startswith("swapper") or not _IDLE.isdisjoint(kernel)
    if idle and not any(map(_INTERRUPT.search, kernel)):
        return None
    if not frames:
        return OTHER
    if not frames[-1].endswith("_[k]"):
        file = frames[-1].partition("`")[0]
        in_stub = _any_of(_STUB).match(process) and not file.startswith(("runsc", "exe", "["))
        return APPLICATION if in_stub or _any_of(programs).match(process) else OTHER
    for rule in _rules():
        fits = any(map(rule.anywhere.match, kernel)) or rule.leaf.match(kernel[-1])
        if fits and not any(map(rule.unless.match, kernel)):
            return rule.category
    return OTHER


def read(folded: Path) -> Iterator[tuple[str, int]]:
    """Yield each call stack of a file of folded stacks, with its weight."""
    for number, line in enumerate(schema.contents(folded).decode(errors="replace").split("\n"), 1):
        stack, _, weight = line.rpartition(" ")
        if weight.isdecimal() and len(weight) < 30:
            yield stack, int(weight)
        elif line:
            raise schema.Damage(f"{folded}:{number}: this is no folded stack; restore it")


def shares(folded: Path, programs: Sequence[str]) -> Shares:
    """Read a file of folded stacks, and add up the share of each category and symbol."""
    kinds: Counter[str] = Counter(dict.fromkeys(categories(), 0))
    symbols: Counter[str] = Counter()
    for stack, weight in read(folded):
        kind = category(stack, programs)
        if kind:
            kinds[kind] += weight
            symbols[stack.rpartition(";")[2]] += weight
    total = kinds.total()
    return {
        "categories": {k: round(100 * n / total, 2) for k, n in kinds.items() if total},
        "symbols": {k: round(100 * n / total, 2) for k, n in symbols.most_common(_TOP) if n},
    }
