"""Comparing each cell with the baseline's cell of the same case, block by block."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from testbed.host.model import Better

from . import statistics, stored_text
from .cells import Cell
from .records import ComparisonOptional, ComparisonRecord, Verdict
from .samples import Case
from .statistics import Estimate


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

    @property
    def better(self) -> Better:
        """Whether higher or lower values of the metric are better."""
        return self.cell.case.kinds[self.metric][1]

    @property
    def note(self) -> str | None:
        """Why the comparison is inconclusive whatever its ratio is, or None."""
        if self.unfair:
            return self.unfair
        if self.pairs < statistics.LEAST_PAIRS:
            return f"fewer than {statistics.LEAST_PAIRS} blocks"
        return None

    @property
    def flags(self) -> list[str]:
        """The flags of both cells."""
        return sorted({*self.cell.flags, *self.base.flags})

    @property
    def cost(self) -> Estimate:
        """The logarithm of the ratio, inverted if necessary so that above 1 is always worse."""
        return statistics.combined([(-1 if self.better == "higher" else 1, self.estimate)])

    def record(self) -> ComparisonRecord:
        """Build the comparison's entry in the summary."""
        optional: ComparisonOptional = {"note": self.note} if self.note else {}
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
        comparison
        for cells in cases.values()
        for base in cells
        if base.stack == baseline
        for cell in cells
        if cell.stack != baseline
        for comparison in _pair(cell, base)
    ]
    tested = [comparison for comparison in found if not comparison.note]
    verdicts = statistics.verdicts([(each.estimate, each.better) for each in tested], margin)
    for comparison, verdict in zip(tested, verdicts, strict=True):
        comparison.verdict = verdict
    return found


def _pair(cell: Cell, base: Cell) -> Iterator[Comparison]:
    reason = unfair(cell, base)
    for metric in cell.case.kinds:
        theirs = base.values(metric)
        pairs = [(v, theirs[block]) for block, v in cell.values(metric).items() if block in theirs]
        if pairs and min(map(min, pairs)) > 0:
            yield Comparison(cell, base, metric, len(pairs), statistics.paired(pairs), reason)


def unfair(cell: Cell, base: Cell) -> str | None:
    """Return why two cells have not measured the same thing, or None if they can be compared."""
    case, flags = cell.case.fields, {*cell.flags, *base.flags}
    one_sided = {*cell.flags} ^ {*base.flags}
    if cell.split or base.split:
        return stored_text.PARTLY_CACHED
    if "mismatch" in flags:
        return stored_text.MISMATCH
    if "not-evicted" in flags:
        return stored_text.NOT_EVICTED
    if "not-direct" in one_sided:
        return stored_text.NOT_DIRECT
    if "memory" in case["resources"] and "host-cached" in one_sided:
        return stored_text.CACHE_OUTSIDE_LIMIT
    if case["params"].get("direct") or case["params"].get("fsync"):
        if "host-cached" in flags:
            return stored_text.DEVICE_NOT_REACHED
        if "cache-unknown" in flags:
            return stored_text.DEVICE_UNKNOWN
    return None
