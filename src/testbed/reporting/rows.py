"""Formatting a metric's results as table rows, for the terminal, the report and exports."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from testbed.results.cells import Cell
from testbed.results.comparisons import Comparison
from testbed.results.samples import Case
from testbed.results.summary import Analysis

from . import rewording
from .words import figure, interval, quantity


@dataclass(frozen=True)
class Row:
    """One stack's results for one metric, as text. A value that it lacks is empty."""

    stack: str
    # A comparison's verdict, or else a word such as `baseline` or `skipped`.
    verdict: str
    flags: str = ""
    n: str = ""
    median: str = ""
    mean: str = ""
    # The 95% interval of the mean.
    around_mean: str = ""
    stdev: str = ""
    worst: str = ""
    ratio: str = ""
    # The 95% interval of the ratio.
    interval: str = ""
    # Why the comparison is inconclusive whatever its ratio is.
    note: str = ""


class Rows:
    """The table rows of one run."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._compared: dict[tuple[Cell, str], list[Comparison]] = defaultdict(list)
        for comparison in analysis.comparisons:
            self._compared[comparison.cell, comparison.metric].append(comparison)

    def of(self, case: Case, metric: str) -> list[Row]:
        """Return the rows for one metric of a case, in the order of the stacks."""
        return [row for cell in self._analysis.cases[case] for row in self._rows(cell, metric)]

    def _rows(self, cell: Cell, metric: str) -> Iterator[Row]:
        found = cell.described(metric)
        if found is None:
            status = "absent" if cell.status == "ok" else cell.status
            yield Row(cell.stack, "broken" if cell.broken else status, ", ".join(cell.flags))
            return
        unit = found["unit"]
        ends = (quantity(found["low"], unit), quantity(found["high"], unit))
        row = Row(
            stack=cell.stack,
            verdict="baseline" if cell.stack == self._analysis.baseline else "no ratio",
            flags=", ".join(cell.flags),
            n=str(found["n"]),
            median=quantity(found["median"], unit),
            mean=quantity(found["mean"], unit),
            around_mean=" to ".join(filter(None, ends)),
            stdev=quantity(found["stdev"], unit),
            worst=quantity(found["worst"], unit),
        )
        comparisons = self._compared.get((cell, metric), [])
        if not comparisons:
            yield row
        for each in comparisons:
            ratio = each.estimate.ratio()
            yield replace(
                row,
                verdict=each.verdict,
                ratio=figure(ratio["ratio"]),
                interval=interval(ratio),
                note=rewording.reason(each.note or ""),
            )
