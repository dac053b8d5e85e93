"""Cells: the samples of one stack in one case."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from . import statistics
from .samples import Case, Sample

STATUSES = ("ok", "failed", "rejected", "skipped")
CPU_TIMES = ("user", "system", "iowait", "softirq", "guest")
# Samples that differ in these have measured different things.
_CACHE_FLAGS = ("cache-unknown", "host-cached", "not-evicted")


@dataclass(eq=False)
class Cell:
    case: Case
    stack: str
    cache_flags: tuple[str, ...]
    samples: list[Sample]
    # Other samples of the stack in this case have other cache flags, and a cell of their own.
    split: bool

    @cached_property
    def ok(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.status == "ok"]

    @cached_property
    def flags(self) -> list[str]:
        return sorted({flag for sample in self.ok for flag in sample.flags})

    @property
    def status(self) -> str:
        return min((sample.status for sample in self.samples), key=STATUSES.index)

    @property
    def broken(self) -> bool:
        """Whether it was skipped, although it should have run."""
        return any(sample.broken for sample in self.samples)

    @property
    def name(self) -> str:
        kind = "cache" if {"host-cached", "not-evicted"} & {*self.cache_flags} else "device"
        return (
            self.stack
            + f", {'unknown' if 'cache-unknown' in self.cache_flags else kind}" * self.split
        )

    def values(self, metric: str) -> dict[int, float]:
        """By block."""
        return {s.block: s.values[metric] for s in self.ok if metric in s.values}

    def described(self, metric: str) -> dict[str, Any] | None:
        values, (unit, better) = [*self.values(metric).values()], self.case.kinds[metric]
        if not values:
            return None
        return {"unit": unit, "better": better, **statistics.describe(values, better)}

    @cached_property
    def host_cpu(self) -> dict[str, float]:
        windows = [s.evidence["host_cpu"] for s in self.ok if "host_cpu" in s.evidence]
        totals = {key: sum(window[key] for window in windows) for key in CPU_TIMES if windows}
        return {key: round(total / len(windows), 1) for key, total in totals.items()}

    def record(self) -> dict[str, Any]:
        counts = Counter(sample.status for sample in self.samples)
        metrics = {name: self.described(name) for name in self.case.kinds}
        return {
            **self.case.fields,
            "stack": self.stack,
            "status": self.status,
            **({"broken": True} if self.broken else {}),
            "counts": {status: counts[status] for status in STATUSES},
            "reasons": list(dict.fromkeys(s.reason for s in self.samples if s.status != "ok")),
            "flags": self.flags,
            "metrics": {name: metric for name, metric in metrics.items() if metric},
            **({"host_cpu": self.host_cpu} if self.host_cpu else {}),
        }


def group(samples: Sequence[Sample], stacks: Sequence[str]) -> dict[Case, list[Cell]]:
    """Each case's cells, in the order of `stacks`."""
    found: dict[Case, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        found[sample.case][sample.stack].append(sample)
    order = {stack: place for place, stack in enumerate(stacks)}
    return {
        case: [c for stack in sorted(each, key=order.__getitem__) for c in _cells(each[stack])]
        for case, each in found.items()
    }


def _cells(samples: Sequence[Sample]) -> list[Cell]:
    parts: dict[tuple[str, ...], list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.status == "ok":
            parts[tuple(flag for flag in _CACHE_FLAGS if flag in sample.flags)].append(sample)
    parts[min(parts, default=())] += [sample for sample in samples if sample.status != "ok"]
    first = samples[0]
    return [Cell(first.case, first.stack, k, parts[k], len(parts) > 1) for k in sorted(parts)]
