"""Method 1, by which the first releases derived a summary. Only `testbed verify` uses it.

It split cells by their cache flags, ignored failures and rounding, and borrowed no variance.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from . import comparisons, statistics
from .cells import Cell
from .comparisons import Comparison
from .records import Summary
from .samples import Case, Sample

_CACHE_FLAGS = ("cache-unknown", "host-cached", "not-evicted")


def split(cases: Mapping[Case, Sequence[Cell]]) -> dict[Case, list[Cell]]:
    """Split each cell by its samples' cache flags, and let no failure count against it."""
    return {case: [part for cell in each for part in _parts(cell)] for case, each in cases.items()}


def _parts(cell: Cell) -> list[Cell]:
    groups: dict[tuple[str, ...], list[Sample]] = defaultdict(list)
    for sample in cell.ok:
        groups[tuple(flag for flag in _CACHE_FLAGS if flag in sample.flags)].append(sample)
    others = [replace(s, incidental=True) for s in cell.samples if s.status != "ok"]
    groups[min(groups, default=())] += others
    is_split = len(groups) > 1
    return [Cell(cell.case, cell.stack, key, groups[key], is_split) for key in sorted(groups)]


def compare(cases: Mapping[Case, Sequence[Cell]], baseline: str, margin: float) -> list[Comparison]:
    """Compare the cells that `split` gave, all in one family."""
    found = [
        Comparison(
            cell, base, metric, len(pairs), statistics.paired(pairs), comparisons.unfair(cell, base)
        )
        for cell, base, metric, pairs in comparisons.comparable(cases, baseline)
    ]
    comparisons.judge([each for each in found if each.is_testable], margin, adaptive=False)
    return found


def remove_later_keys(summary: Summary) -> None:
    """Remove the keys that a summary of method 1 never had."""
    del summary["method"]
    for cell in summary["cells"]:
        cell.pop("device_share", None)
        cell.pop("sandbox_cpu", None)
    for comparison in summary["comparisons"]:
        del comparison["value"], comparison["baseline_value"]
