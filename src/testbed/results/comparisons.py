"""Comparing each cell with the baseline's cell of the same case, block by block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from testbed.host import workloads
from testbed.host.decisions import borrowing, estimates, fairness, verdicts
from testbed.host.decisions.rounding import slack
from testbed.host.decisions.settling import Question
from testbed.host.model import Better

from . import statistics, stored_text
from .cells import Cell
from .records import ComparisonOptional, ComparisonRecord, Settle, Verdict
from .samples import Case
from .statistics import Estimate

# `settle` is the number of blocks that gives a verdict with this probability.
_LIKELY = 0.8


@dataclass(slots=True)
class Comparison:
    """One metric of a cell, compared with the same metric of the baseline's cell."""

    cell: Cell
    base: Cell
    metric: str
    # The number of blocks in which both cells have a value.
    pairs: int
    # The logarithm of the cell's value over the baseline's.
    estimate: Estimate
    # Why the two cells have not measured the same thing.
    unfair: str | None
    verdict: Verdict = "inconclusive"
    # Why failures or rounding leave it open, where more blocks would not help.
    obstacle: str | None = None
    # Only for an open comparison of a headline metric.
    settle: Settle | None = None

    @property
    def better(self) -> Better:
        """Whether higher or lower values of the metric are better."""
        return self.cell.case.kinds[self.metric][1]

    @property
    def is_headline(self) -> bool:
        return self.metric == self.cell.case.headline

    @property
    def is_testable(self) -> bool:
        """Whether it is fair, and has enough blocks for a verdict."""
        return not self.unfair and self.pairs >= statistics.LEAST_PAIRS

    @property
    def note(self) -> str | None:
        """Why the comparison is inconclusive, unless that is only noise."""
        if self.unfair:
            return self.unfair
        if self.obstacle:
            return self.obstacle
        if self.pairs < statistics.LEAST_PAIRS:
            return f"fewer than {statistics.LEAST_PAIRS} blocks"
        return None

    @property
    def flags(self) -> list[str]:
        """The flags of both cells."""
        return sorted({*self.cell.flags, *self.base.flags})

    @property
    def failed(self) -> int:
        """The number of the stack's samples that count against it."""
        return len(self.cell.failures)

    @property
    def baseline_failed(self) -> int:
        return len(self.base.failures)

    @property
    def value(self) -> float:
        """The stack's geometric mean over the paired blocks."""
        return geometric_mean(value for value, _ in _pairs(self.cell, self.base, self.metric))

    @property
    def baseline_value(self) -> float:
        """The baseline's geometric mean over the paired blocks. `value` over it is the ratio."""
        return geometric_mean(value for _, value in _pairs(self.cell, self.base, self.metric))

    @property
    def cost(self) -> Estimate:
        """The logarithm of the ratio, inverted if necessary so that above 1 is always worse."""
        return statistics.combined([(-1 if self.better == "higher" else 1, self.estimate)])

    def record(self) -> ComparisonRecord:
        """Build the comparison's entry in the summary."""
        optional: ComparisonOptional = {"value": self.value, "baseline_value": self.baseline_value}
        if self.note:
            optional["note"] = self.note
        if self.failed:
            optional["failed"] = self.failed
        if self.baseline_failed:
            optional["baseline_failed"] = self.baseline_failed
        if self.settle:
            optional["settle"] = self.settle
        return {
            **self.cell.case.fields,
            "stack": self.cell.stack,
            "baseline": self.base.stack,
            "metric": self.metric,
            "better": self.better,
            "pairs": self.pairs,
            **self.estimate.ratio(),
            "verdict": self.verdict,
            "flags": self.flags,
            **optional,
        }


def compare(cases: Mapping[Case, Sequence[Cell]], baseline: str, margin: float) -> list[Comparison]:
    """Compare every metric of every cell with the baseline, and give each a verdict."""
    found = [
        _comparison(cell, base, metric, pairs)
        for cell, base, metric, pairs in comparable(cases, baseline)
    ]
    tested = [each for each in found if each.is_testable]
    related = [
        ((c.cell.case.host, c.cell.case.fields["workload"], c.metric), c.cell.stack, c.estimate)
        for c in tested
    ]
    for comparison, estimate in zip(tested, borrowing.among_related(related), strict=True):
        comparison.estimate = estimate
    # A host's headline comparisons are then judged again among themselves, as its runner does.
    headlines = defaultdict(list)
    for each in tested:
        if each.is_headline:
            headlines[each.cell.case.host].append(each)
    for family in (tested, *headlines.values()):
        judge(family, margin)
    for comparison in found:
        _explain(comparison, margin)
    return found


def judge(family: Sequence[Comparison], margin: float, adaptive: bool = True) -> None:
    """Set the verdicts of comparisons that are corrected for the false discovery rate together."""
    tests = [(each.estimate, each.better) for each in family]
    found = statistics.verdicts(tests, margin, adaptive)
    for comparison, verdict in zip(family, found, strict=True):
        comparison.verdict = verdict


def comparable(
    cases: Mapping[Case, Sequence[Cell]], baseline: str
) -> Iterator[tuple[Cell, Cell, str, list[tuple[float, float]]]]:
    """Yield each cell, baseline's cell and metric that have a ratio, with their paired values."""
    for case, cells in cases.items():
        for base in (each for each in cells if each.stack == baseline):
            for cell in (each for each in cells if each.stack != baseline):
                for metric in case.kinds:
                    pairs = _pairs(cell, base, metric)
                    if pairs and min(map(min, pairs)) > 0:
                        yield cell, base, metric, pairs


def _pairs(cell: Cell, base: Cell, metric: str) -> list[tuple[float, float]]:
    return estimates.by_block(cell.values(metric), base.values(metric))


def _comparison(
    cell: Cell, base: Cell, metric: str, pairs: Sequence[tuple[float, float]]
) -> Comparison:
    reason = unfair(cell, base)
    if metric in workloads.CPU_METRICS and "cpu-spoiled" in (*cell.flags, *base.flags):
        reason = reason or stored_text.CPU_SPOILED
    estimate = statistics.paired(pairs, cell.looks, rounding(cell, metric) + rounding(base, metric))
    return Comparison(cell, base, metric, len(pairs), estimate, reason)


def _explain(comparison: Comparison, margin: float) -> None:
    """Count failures against a verdict, and say of an open comparison what would settle it."""
    failed, baseline_failed = bool(comparison.failed), bool(comparison.baseline_failed)
    comparison.verdict = verdicts.despite_failures(comparison.verdict, failed, baseline_failed)
    if comparison.verdict != "inconclusive" or comparison.unfair:
        return
    estimate = comparison.estimate
    if failed or baseline_failed:
        comparison.obstacle = stored_text.FAILED if failed else stored_text.BASELINE_FAILED
    elif comparison.is_testable and estimate.slack > max(abs(estimate.mean), margin / 2):
        comparison.obstacle = stored_text.ROUNDED
    elif comparison.is_testable and comparison.is_headline:
        needed = Question(estimate, comparison.pairs, margin=margin).blocks_needed(_LIKELY)
        each_block = comparison.cell.seconds + comparison.base.seconds
        if needed:
            blocks = needed - comparison.pairs
            comparison.settle = Settle(blocks=blocks, seconds=round(blocks * each_block))


def rounding(cell: Cell, metric: str) -> float:
    """Return the most by which its tool's rounding may have moved a cell's mean logarithm."""
    values = [value for value in cell.values(metric).values() if value > 0]
    if not values:
        return 0
    return slack(values, cell.case.kinds[metric][0], cell.case.scales.get(metric, 1))


def unfair(cell: Cell, base: Cell) -> str | None:
    """Return why two cells have not measured the same thing, or None if they can be compared."""
    if cell.split or base.split:
        return stored_text.PARTLY_CACHED
    return fairness.unfair(cell.case.fields, cell.flag_sets, base.flag_sets)
