"""What an interrupted run has measured already, and whether its host is still the same."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any, Iterable, Mapping, Sequence

from .. import survey
from ..common.errors import Refusal
from ..state.journal import PROFILES, SAMPLES, WARMUP, Journal

_CELL = ("workload", "params", "storage", "cache", "resources")
_SAME = {
    "kernel": ("version", "command_line", "cgroups", "mitigations"),
    "hardware": ("board", "cpu", "cpus", "memory"),
    "system": ("name", "hypervisor"),
}
_WITHOUT_RESULT = ("failed", "rejected")


def _cell(case: Mapping[str, Any], stack: str) -> str:
    return json.dumps([stack, *(case[key] for key in _CELL)], sort_keys=True)


def is_needed(plan: Mapping[str, Any], journal: Journal) -> bool:
    """Whether a resumed run has work on this host. Raises Refusal if it cannot go on here."""
    before = journal.read_host()
    if not before:
        if plan["fetched"]:
            raise Refusal(
                f"this host no longer has run {plan['run']}, of which it measured a part; leave "
                "it out with --limit, or start a new run"
            )
        return True
    lines = (line for name in (SAMPLES, WARMUP, PROFILES) for line in journal.lines(name))
    owed = any(_is_owed(line) or "broken" in line for line in lines)
    # A client on a second host waits for every host of the run.
    if before["state"] == "finished" and not plan["peers"] and not owed:
        return False
    _check_machine(before, survey.machine())
    return True


def _differs(key: str, before: Any, now: Any) -> bool:
    """What a kernel keeps for itself varies a little from boot to boot."""
    return bool(abs(now / before - 1) > 0.01 if key == "memory" else before != now)


def _check_machine(before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    for part, keys in _SAME.items():
        for key in keys:
            if _differs(key, before[part][key], now[part][key]):
                raise Refusal(
                    f"the host's {part} {key} was {before[part][key]!r:.200} in this run, and is "
                    f"{now[part][key]!r:.200} now; put that back, or start a new run"
                )


def _is_owed(record: Mapping[str, Any]) -> bool:
    return record["status"] in _WITHOUT_RESULT and "repeated" not in record


def reopen(journal: Journal) -> None:
    """A sample without a result stays, as one that is taken again."""
    for name in (SAMPLES, WARMUP, PROFILES):
        if any(map(_is_owed, journal.lines(name))):
            lines = journal.lines(name)
            journal.rewrite(name, ({**r, "repeated": True} if _is_owed(r) else r for r in lines))


def replace_broken(journal: Journal, skipped: Sequence[Mapping[str, Any]]) -> None:
    """Add the lines of skipped cells, and drop those of cells that were broken, in one step."""
    if skipped or any("broken" in line for line in journal.lines(SAMPLES)):
        kept = [line for line in journal.lines(SAMPLES) if "broken" not in line]
        journal.rewrite(SAMPLES, [*kept, *skipped])


class Earlier:
    """Empty in a new run."""

    def __init__(self, journal: Journal) -> None:
        self._skipped: set[str] = set()
        self._broken: set[str] = set()
        self._blocks: dict[str, set[int]] = defaultdict(set)
        self._metrics: dict[tuple[str, int], Mapping[str, Any]] = {}
        self._profiled: set[tuple[str, int]] = set()
        # The lowest number that a warm-up block has had.
        self.warmup = min((record["block"] for record in journal.lines(WARMUP)), default=0)
        for record in journal.lines(SAMPLES):
            cell = _cell(record, record["stack"])
            if record["status"] == "skipped":
                (self._broken if "broken" in record else self._skipped).add(cell)
                continue
            self._blocks[cell].add(record["block"])
            if record["status"] == "ok":
                self._metrics[cell, record["block"]] = record["metrics"]
        for record in journal.lines(PROFILES):
            if record["status"] == "ok":
                self._profiled.add((_cell(record, record["stack"]), record["block"]))

    def check_planned(self, cases: Iterable[Mapping[str, Any]], stacks: Iterable[str]) -> None:
        """A parameter `auto` may have come out otherwise, and its cell would be measured twice."""
        planned = {_cell(case, stack) for case in cases for stack in case.get("stacks", stacks)}
        for cell in sorted({*self._skipped, *self._blocks} - planned)[:1]:
            raise Refusal(f"the host now plans {cell} otherwise; start a new run")

    def skipped(self, case: Mapping[str, Any], stack: str) -> bool:
        """Whether the host could not run it."""
        return _cell(case, stack) in self._skipped

    def broken(self, case: Mapping[str, Any], stack: str) -> bool:
        return _cell(case, stack) in self._broken

    def blocks(self, case: Mapping[str, Any], stack: str) -> set[int]:
        """Those that were tried, whatever came of them."""
        return self._blocks[_cell(case, stack)]

    def metrics(self, case: Mapping[str, Any], stack: str, block: int) -> Mapping[str, Any] | None:
        return self._metrics.get((_cell(case, stack), block))

    def profiled(self, case: Mapping[str, Any], stack: str, block: int) -> bool:
        return (_cell(case, stack), block) in self._profiled
