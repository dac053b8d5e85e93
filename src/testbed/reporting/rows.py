"""One metric of one case as lines of text, for every table that shows it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from testbed.results.cells import Cell
from testbed.results.comparisons import Comparison
from testbed.results.samples import Case
from testbed.results.summary import Analysis

from .words import figure, interval, quantity


@dataclass(frozen=True)
class Row:
    stack: str
    verdict: str
    flags: str = ""
    n: str = ""
    median: str = ""
    mean: str = ""
    around_mean: str = ""
    stdev: str = ""
    worst: str = ""
    ratio: str = ""
    interval: str = ""
    note: str = ""


class Rows:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._compared: dict[tuple[Cell, str], list[Comparison]] = defaultdict(list)
        for comparison in analysis.comparisons:
            self._compared[comparison.cell, comparison.metric].append(comparison)

    def of(self, case: Case, metric: str) -> list[Row]:
        return [row for cell in self._analysis.cases[case] for row in self._rows(cell, metric)]

    def _rows(self, cell: Cell, metric: str) -> Iterator[Row]:
        found = cell.described(metric)
        if found is None:
            status = "absent" if cell.status == "ok" else cell.status
            yield Row(cell.stack, "broken" if cell.broken else status, ", ".join(cell.flags))
            return
        keys = ("median", "mean", "stdev", "worst", "low", "high")
        text = {key: quantity(found[key], found["unit"]) for key in keys}
        text["around_mean"] = " to ".join(filter(None, (text.pop("low"), text.pop("high"))))
        text.update(n=str(found["n"]), flags=", ".join(cell.flags))
        for each in self._compared.get((cell, metric), ()):
            ratio = each.estimate.ratio()
            compared = {"ratio": figure(ratio["ratio"]), "interval": interval(ratio)}
            yield Row(cell.stack, each.verdict, note=each.note or "", **text, **compared)
        if (cell, metric) not in self._compared:
            own = cell.stack == self._analysis.baseline
            yield Row(cell.stack, "baseline" if own else "no ratio", **text)
