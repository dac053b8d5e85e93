"""Grouping samples into cells. A cell holds the samples of one stack in one case."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from testbed.host.model import SampleStatus

from . import statistics
from .records import CellOptional, CellRecord, Counts, MetricRecord
from .samples import STATUSES, Case, Sample

CPU_TIMES: Final = ("user", "system", "iowait", "softirq", "guest")
# Samples that differ in these have measured different things.
_CACHE_FLAGS = ("cache-unknown", "host-cached", "not-evicted")


@dataclass(eq=False)
class Cell:
    """The samples of one stack in one case, and their statistics."""

    case: Case
    stack: str
    cache_flags: tuple[str, ...]
    samples: list[Sample]
    # True if other samples of this stack and case have other cache flags, and so another cell.
    split: bool

    @cached_property
    def ok(self) -> list[Sample]:
        """The samples whose status is `ok`."""
        return [sample for sample in self.samples if sample.status == "ok"]

    @cached_property
    def flags(self) -> list[str]:
        """The flags that any ok sample has."""
        return sorted({flag for sample in self.ok for flag in sample.flags})

    @property
    def status(self) -> SampleStatus:
        """The best status of any sample."""
        return min((sample.status for sample in self.samples), key=STATUSES.index)

    @property
    def broken(self) -> bool:
        """Whether the cell was skipped although it should have run."""
        return any(sample.broken for sample in self.samples)

    @property
    def name(self) -> str:
        """The cell's label in a chart: its stack, and for a split cell where its data came from."""
        if not self.split:
            return self.stack
        if "cache-unknown" in self.cache_flags:
            return f"{self.stack}, unknown"
        if "host-cached" in self.cache_flags or "not-evicted" in self.cache_flags:
            return f"{self.stack}, cache"
        return f"{self.stack}, device"

    def values(self, metric: str) -> dict[int, float]:
        """Return a metric's value in each block that has one."""
        return {s.block: s.values[metric] for s in self.ok if metric in s.values}

    def described(self, metric: str) -> MetricRecord | None:
        """Return a metric's statistics, or None if no sample has the metric."""
        values, (unit, better) = [*self.values(metric).values()], self.case.kinds[metric]
        if not values:
            return None
        return {"unit": unit, "better": better, **statistics.describe(values, better)}

    @cached_property
    def host_cpu(self) -> dict[str, float]:
        """The host's mean CPU use by kind, in percent of one core. Empty if it was not recorded."""
        windows = [s.evidence["host_cpu"] for s in self.ok if "host_cpu" in s.evidence]
        if not windows:
            return {}
        totals = {key: sum(window[key] for window in windows) for key in CPU_TIMES}
        return {key: round(total / len(windows), 1) for key, total in totals.items()}

    def record(self) -> CellRecord:
        """Build the cell's entry in the summary."""
        metrics = {name: self.described(name) for name in self.case.kinds}
        optional: CellOptional = {}
        if self.broken:
            optional["broken"] = True
        if self.host_cpu:
            optional["host_cpu"] = self.host_cpu
        return {
            **self.case.fields,
            "stack": self.stack,
            "status": self.status,
            "counts": count_statuses(self.samples),
            "reasons": list(dict.fromkeys(s.why_not_ok for s in self.samples if s.status != "ok")),
            "flags": self.flags,
            "metrics": {name: metric for name, metric in metrics.items() if metric},
            **optional,
        }


def count_statuses(samples: Iterable[Sample]) -> Counts:
    """Count the samples with each status."""
    found = Counter(sample.status for sample in samples)
    return Counts(
        ok=found["ok"], failed=found["failed"], rejected=found["rejected"], skipped=found["skipped"]
    )


def group(samples: Sequence[Sample], stacks: Sequence[str]) -> dict[Case, list[Cell]]:
    """Group samples into cells. Each case's cells are in the order of `stacks`."""
    found: dict[Case, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        found[sample.case][sample.stack].append(sample)
    order = {stack: index for index, stack in enumerate(stacks)}
    return {
        case: [c for stack in sorted(each, key=order.__getitem__) for c in _cells(each[stack])]
        for case, each in found.items()
    }


def _cells(samples: Sequence[Sample]) -> list[Cell]:
    """Split one stack's samples by their cache flags. Those that are not ok join the first cell."""
    groups: dict[tuple[str, ...], list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.status == "ok":
            groups[tuple(flag for flag in _CACHE_FLAGS if flag in sample.flags)].append(sample)
    groups[min(groups, default=())] += [sample for sample in samples if sample.status != "ok"]
    first, split = samples[0], len(groups) > 1
    return [Cell(first.case, first.stack, flags, groups[flags], split) for flags in sorted(groups)]
