"""Each cell against the baseline's, block by block."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import statistics
from .cells import Cell
from .samples import Case
from .statistics import Estimate


@dataclass(slots=True)
class Comparison:
    cell: Cell
    base: Cell
    metric: str
    pairs: int
    estimate: Estimate
    # Why the two sides have not measured the same thing.
    unfair: str | None
    verdict: str = "inconclusive"

    @property
    def better(self) -> str:
        return self.cell.case.kinds[self.metric][1]

    @property
    def note(self) -> str | None:
        """Why it gets no verdict, whatever its numbers say."""
        few = self.pairs < statistics.LEAST_PAIRS
        return self.unfair or (f"fewer than {statistics.LEAST_PAIRS} blocks" if few else None)

    @property
    def flags(self) -> list[str]:
        return sorted({*self.cell.flags, *self.base.flags})

    @property
    def cost(self) -> Estimate:
        """The logarithm of a ratio that is above 1 where the stack is worse."""
        return statistics.combined([(-1 if self.better == "higher" else 1, self.estimate)])

    def record(self) -> dict[str, Any]:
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
            **({"note": self.note} if self.note else {}),
        }


def compare(cases: Mapping[Case, Sequence[Cell]], baseline: str, margin: float) -> list[Comparison]:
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
    case, flags = cell.case.fields, {*cell.flags, *base.flags}
    one_sided = {*cell.flags} ^ {*base.flags}
    if cell.split or base.split:
        return "only some samples of a stack came from a cache"
    if "mismatch" in flags:
        return "a side saw other resources or another filesystem than the suite asked for"
    if "not-evicted" in flags:
        return "a cold cache was asked, and one side kept the file cached"
    if "not-direct" in one_sided:
        return "direct I/O was asked, and one side went through the host's cache"
    if "memory" in case["resources"] and "host-cached" in one_sided:
        return "memory was limited, and one side had a cache outside that limit"
    if case["params"].get("direct") or case["params"].get("fsync"):
        if "host-cached" in flags:
            return "direct or synced I/O was asked, and a side did not reach the device"
        if "cache-unknown" in flags:
            return "direct or synced I/O was asked, and nothing shows that it reached the device"
    return None
