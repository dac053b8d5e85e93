"""Resuming a run: finds what it has measured already, and checks that its host is unchanged."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Iterable, Iterator, Sequence

from .. import survey
from ..common.errors import Refusal
from ..model import Case, CaseKey, Machine, Sample, ShippedPlan
from ..state.journal import PROFILES, SAMPLES, WARMUP, Journal


def _cell(case: CaseKey, stack: str) -> str:
    """Return a key that is the same for a planned cell and for its samples."""
    identity = (case["workload"], case["params"], case["storage"], case["cache"], case["resources"])
    return json.dumps([stack, *identity], sort_keys=True)


def is_needed(plan: ShippedPlan, journal: Journal) -> bool:
    """Return whether the runner has to start on this host, for a new or a resumed run.

    Raises Refusal if the run cannot continue here.
    """
    before = journal.read_host()
    if not before:
        if plan["fetched"]:
            raise Refusal(
                f"this host no longer has run {plan['run']}, of which it measured a part; leave "
                "it out with --limit, or start a new run"
            )
        return True
    lines = (line for name in (SAMPLES, WARMUP, PROFILES) for line in journal.lines(name))
    is_incomplete = any(_needs_retry(line) or "broken" in line for line in lines)
    # A load generator on a second host waits for every host of the run.
    if before["state"] == "finished" and not plan["peers"] and not is_incomplete:
        return False
    _check_machine(before, survey.machine())
    return True


def _identity(machine: Machine) -> dict[str, object]:
    """Return the facts that must not change within a run, by their names in messages."""
    kernel, hardware, system = machine["kernel"], machine["hardware"], machine["system"]
    return {
        "kernel version": kernel["version"],
        "kernel command_line": kernel["command_line"],
        "kernel cgroups": kernel["cgroups"],
        "kernel mitigations": kernel["mitigations"],
        "hardware board": hardware["board"],
        "hardware cpu": hardware["cpu"],
        "hardware cpus": hardware["cpus"],
        "hardware memory": hardware["memory"],
        "system name": system["name"],
        "system hypervisor": system["hypervisor"],
    }


def _check_machine(before: Machine, now: Machine) -> None:
    old, new = _identity(before), _identity(now)
    # The memory that a kernel reserves for itself varies a little from boot to boot.
    if abs(now["hardware"]["memory"] / before["hardware"]["memory"] - 1) <= 0.01:
        del old["hardware memory"]
    for name in old:
        if old[name] != new[name]:
            raise Refusal(
                f"the host's {name} was {old[name]!r:.200} in this run, and is "
                f"{new[name]!r:.200} now; put that back, or start a new run"
            )


def _needs_retry(record: Sample) -> bool:
    return record["status"] in ("failed", "rejected") and "repeated" not in record


def samples(journal: Journal, cases: Sequence[Case]) -> Iterator[tuple[int, Sample]]:
    """Yield each sample that was taken so far, with the index of its case."""
    numbers = {_cell(case, ""): number for number, case in enumerate(cases)}
    for record in journal.lines(SAMPLES):
        if record["status"] != "skipped":
            yield numbers[_cell(record, "")], record


def reopen(journal: Journal) -> None:
    """Mark the failed and rejected samples as `repeated`. They are kept, and taken again."""
    for name in (SAMPLES, WARMUP, PROFILES):
        if any(map(_needs_retry, journal.lines(name))):
            journal.rewrite(name, map(_marked_if_retried, journal.lines(name)))


def _marked_if_retried(record: Sample) -> Sample:
    return {**record, "repeated": True} if _needs_retry(record) else record


def replace_broken(journal: Journal, skipped: Sequence[Sample]) -> None:
    """Add the lines of skipped cells, and drop those of cells that were broken, in one step."""
    if skipped or any("broken" in line for line in journal.lines(SAMPLES)):
        kept = [line for line in journal.lines(SAMPLES) if "broken" not in line]
        journal.rewrite(SAMPLES, [*kept, *skipped])


class Earlier:
    """An index of the samples that a run had before it was resumed. It is empty in a new run."""

    def __init__(self, journal: Journal) -> None:
        self._skipped: set[str] = set()
        self._broken: set[str] = set()
        self._blocks: dict[str, set[int]] = defaultdict(set)
        self._valid: set[tuple[str, int]] = set()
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
                self._valid.add((cell, record["block"]))
        for record in journal.lines(PROFILES):
            if record["status"] == "ok":
                self._profiled.add((_cell(record, record["stack"]), record["block"]))

    def check_planned(self, cases: Iterable[Case], stacks: Iterable[str]) -> None:
        """Raise Refusal if the run has a cell that the new plan lacks.

        An `auto` parameter may have been resolved differently, and its cell would be measured
        twice.
        """
        planned = {_cell(case, stack) for case in cases for stack in case.get("stacks", stacks)}
        unplanned = {*self._skipped, *self._blocks} - planned
        if unplanned:
            raise Refusal(f"the host now plans {min(unplanned)} otherwise; start a new run")

    def skipped(self, case: CaseKey, stack: str) -> bool:
        """Return whether the cell was skipped because the host could not run it."""
        return _cell(case, stack) in self._skipped

    def broken(self, case: CaseKey, stack: str) -> bool:
        """Return whether the cell was skipped although it should have run."""
        return _cell(case, stack) in self._broken

    def blocks(self, case: CaseKey, stack: str) -> set[int]:
        """Return the numbers of the blocks in which the cell was tried, successfully or not."""
        return self._blocks[_cell(case, stack)]

    def has(self, case: CaseKey, stack: str, block: int) -> bool:
        """Return whether the cell has a successful sample in a block."""
        return (_cell(case, stack), block) in self._valid

    def profiled(self, case: CaseKey, stack: str, block: int) -> bool:
        """Return whether this profile pass of the cell succeeded."""
        return (_cell(case, stack), block) in self._profiled
