"""What a stack costs in a whole area, from the headlines of its cases."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from . import statistics
from .cells import Cell
from .comparisons import Comparison
from .samples import Case


class Basis(NamedTuple):
    used: list[Comparison]
    # Measured under the baseline, and without a comparison that could count.
    left_out: list[Case]


def bases(
    cases: Mapping[Case, Sequence[Cell]], comparisons: Iterable[Comparison], baseline: str
) -> dict[tuple[str, str, str], Basis]:
    """By host, area and stack. A stack that measured nothing in an area is not there."""
    fair = {
        (each.cell.case, each.cell.stack): each
        for each in comparisons
        if each.metric == each.cell.case.headline and not each.unfair
    }
    found: dict[tuple[str, str, str], list[Case]] = defaultdict(list)
    measured: set[tuple[str, str, str]] = set()
    for case, cells in cases.items():
        if any(cell.stack == baseline and cell.ok for cell in cells):
            for stack in dict.fromkeys(cell.stack for cell in cells if cell.stack != baseline):
                found[case.host, case.area, stack].append(case)
            measured.update((case.host, case.area, cell.stack) for cell in cells if cell.ok)
    return {key: _basis(each, key[2], fair) for key, each in found.items() if key in measured}


def _basis(cases: Sequence[Case], stack: str, fair: Mapping[tuple[Case, str], Comparison]) -> Basis:
    """A case of one or two blocks would take the interval from those that have enough."""
    usable = [fair[case, stack] for case in cases if (case, stack) in fair]
    used = [each for each in usable if not each.note] or usable
    counted = {each.cell.case for each in used}
    return Basis(used, [case for case in cases if case not in counted])


def cost(comparisons: Sequence[Comparison]) -> statistics.Estimate:
    """Each workload counts alike, however many cases it has."""
    names = [each.cell.case.fields["workload"] for each in comparisons]
    cases = Counter(names)
    weights = [1 / len(cases) / cases[name] for name in names]
    return statistics.combined(
        [(w, each.cost) for w, each in zip(weights, comparisons, strict=True)]
    )


def _verdict(comparisons: Sequence[Comparison], ratio: dict[str, Any]) -> str:
    """No new test: it needs a case that has that verdict, after the run's correction."""
    found = {each.verdict for each in comparisons}
    if found == {"equivalent"}:
        return "equivalent"
    if {"better", "worse"} <= found:
        return "mixed"
    if "worse" in found and (ratio["low"] or 0) > 1:
        return "worse"
    if "better" in found and (ratio["high"] or 1) < 1:
        return "better"
    return "inconclusive"


def records(every: Mapping[tuple[str, str, str], Basis]) -> list[dict[str, Any]]:
    found = []
    for (host, area, stack), (fair, left_out) in every.items():
        ratio = cost(fair).ratio() if fair else dict.fromkeys(("ratio", "low", "high"))
        found.append(
            {
                **{"host": host, "area": area, "stack": stack},
                **{"cost": ratio["ratio"], "low": ratio["low"], "high": ratio["high"]},
                "verdict": _verdict(fair, ratio),
                "cases": len(fair),
                "left_out": len(left_out),
                "flags": sorted({flag for each in fair for flag in each.flags}),
            }
        )
    return found
