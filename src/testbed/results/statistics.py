"""Intervals and verdicts. docs/statistics.md states the method."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scipy import special, stats

CONFIDENCE = 0.95
MARGIN = 0.05
LEAST_PAIRS = 3
# Two blocks that differ wildly give an interval wider than a float can hold.
_LOG_LIMIT = 700.0


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean with its standard error. One value alone has no degree of freedom."""

    mean: float
    error: float = 0
    freedom: float = math.inf

    @property
    def half(self) -> float | None:
        if not self.freedom:
            return None
        return self.error and self.error * float(
            special.stdtrit(self.freedom, (1 + CONFIDENCE) / 2)
        )

    @property
    def p(self) -> float:
        """Of a true mean of 0."""
        if not self.error:
            return float(self.mean == 0)
        return 2 * float(special.stdtr(self.freedom, -abs(self.mean) / self.error))

    def ratio(self) -> dict[str, Any]:
        """For a mean of logarithms."""
        half = self.half
        return {
            "ratio": _exp(self.mean),
            "low": None if half is None else _exp(self.mean - half),
            "high": None if half is None else _exp(self.mean + half),
        }


def _exp(log: float) -> float:
    return math.exp(max(min(log, _LOG_LIMIT), -_LOG_LIMIT))


def mean(values: Sequence[float]) -> Estimate:
    count, middle = len(values), statistics.fmean(values)
    squares = math.fsum((value - middle) ** 2 for value in values)
    return Estimate(middle, squares and math.sqrt(squares / (count - 1) / count), count - 1)


def paired(pairs: Sequence[tuple[float, float]]) -> Estimate:
    """The logarithm of the first over the second."""
    return mean([math.log(value) - math.log(base) for value, base in pairs])


def combined(terms: Sequence[tuple[float, Estimate]]) -> Estimate:
    """A weighted sum of independent means, with Welch and Satterthwaite's degrees of freedom."""
    total = math.fsum(weight * term.mean for weight, term in terms)
    if not all(term.freedom for _, term in terms):
        return Estimate(total, 0, 0)
    variances = [((weight * term.error) ** 2, term.freedom) for weight, term in terms]
    variance = math.fsum(each for each, _ in variances)
    spread = math.fsum((each / variance) ** 2 / freedom for each, freedom in variances if each)
    return Estimate(total, math.sqrt(variance), 1 / spread if spread else math.inf)


def describe(values: Sequence[float], better: str) -> dict[str, float | None]:
    estimate = mean(values)
    half = estimate.half
    return {
        "n": len(values),
        "mean": estimate.mean,
        "median": statistics.median(values),
        "stdev": None if half is None else estimate.error * math.sqrt(len(values)),
        "low": None if half is None else estimate.mean - half,
        "high": None if half is None else estimate.mean + half,
        "min": min(values),
        "max": max(values),
        "worst": min(values) if better == "higher" else max(values),
    }


def verdicts(tests: Sequence[tuple[Estimate, str]], margin: float) -> list[str]:
    """For all of a run's logarithms of ratios at once, each with the way that is better."""
    corrected = stats.false_discovery_control([each.p for each, _ in tests]) if tests else []
    found = []
    for (estimate, better), p in zip(tests, corrected, strict=True):
        ratio = estimate.ratio()
        if ratio["low"] >= 1 - margin and ratio["high"] <= 1 + margin:
            found.append("equivalent")
        elif p < 1 - CONFIDENCE:
            found.append("better" if (estimate.mean > 0) == (better == "higher") else "worse")
        else:
            found.append("inconclusive")
    return found
