"""Laying out a conclusion's chart: its published and measured ratios on one logarithmic axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from testbed.results.study_records import ChartedRatio

_MOST_ROWS = 6
# The axis reaches at least this factor to both sides of 1, so that noise does not look large.
_LEAST_REACH = 2
# An interval widens the axis by at most this factor, and is cut off beyond that.
_INTERVAL_REACH = 2
# The percent of the width that stays free at each end.
_MARGIN = 4


@dataclass(frozen=True)
class RatioChart:
    """The rows of a chart, and the ends of its axis."""

    rows: list[ChartedRatio]
    # The number of measured ratios for which it has no room.
    more: int
    least: float
    most: float

    def position(self, ratio: float) -> float:
        """Where a ratio lies, in percent of the chart's width."""
        inside = min(max(ratio, self.least), self.most)
        share = math.log(inside / self.least) / math.log(self.most / self.least)
        return round(_MARGIN + (100 - 2 * _MARGIN) * share, 1)

    def ticks(self) -> list[float]:
        """Round values on the axis, among them 1."""
        span = self.most / self.least
        step = 2 if span <= 40 else 10 ** math.ceil(math.log10(span) / 5)
        first = math.ceil(math.log(self.least, step) - 1e-9)
        last = math.floor(math.log(self.most, step) + 1e-9)
        return [float(step) ** power for power in range(first, last + 1)]


def chart(ratios: Sequence[ChartedRatio]) -> RatioChart | None:
    """Lay out the ratios that were measured. Return None if there is none."""
    measured = [each for each in ratios if each["ratio"]]
    if not measured:
        return None
    # If not all fit, those that can be compared with the paper come first.
    rows = measured
    if len(measured) > _MOST_ROWS:
        rows = sorted(measured, key=lambda each: not each["published"])[:_MOST_ROWS]
    points = [value for each in rows for value in (each["ratio"], each["published"]) if value]
    ends = [*points, *(value for each in rows for value in (each["low"], each["high"]) if value)]
    least = min(max(min(ends), min(points) / _INTERVAL_REACH), 1 / _LEAST_REACH)
    most = max(min(max(ends), max(points) * _INTERVAL_REACH), _LEAST_REACH)
    return RatioChart(rows, len(measured) - len(rows), least, most)
