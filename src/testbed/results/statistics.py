"""Confidence intervals and verdicts. docs/statistics.md explains the method."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import special, stats

from testbed.host.model import Better

from .records import Description, Ratio, Verdict

CONFIDENCE = 0.95
# The default for the largest difference that counts as `equivalent`.
MARGIN = 0.05
# A verdict needs this many blocks.
LEAST_PAIRS = 3
# Two blocks that differ wildly give an interval wider than a float can hold.
_LOG_LIMIT = 700.0


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean, with its standard error and degrees of freedom. A single value has 0 degrees."""

    mean: float
    error: float = 0
    freedom: float = math.inf

    @property
    def half(self) -> float | None:
        """Half the width of the confidence interval, or None for a single value."""
        if not self.freedom:
            return None
        return self.error and self.error * float(
            special.stdtrit(self.freedom, (1 + CONFIDENCE) / 2)
        )

    @property
    def p(self) -> float:
        """The two-sided p-value of the hypothesis that the true mean is 0."""
        if not self.error:
            return float(self.mean == 0)
        return 2 * float(special.stdtr(self.freedom, -abs(self.mean) / self.error))

    def ratio(self) -> Ratio:
        """Convert a mean of logarithms into a ratio with its confidence interval."""
        half = self.half
        return {
            "ratio": _exp(self.mean),
            "low": None if half is None else _exp(self.mean - half),
            "high": None if half is None else _exp(self.mean + half),
        }


def _exp(log: float) -> float:
    return math.exp(max(min(log, _LOG_LIMIT), -_LOG_LIMIT))


def mean(values: Sequence[float]) -> Estimate:
    """Estimate the mean of one or more values."""
    count, middle = len(values), statistics.fmean(values)
    squares = math.fsum((value - middle) ** 2 for value in values)
    return Estimate(middle, squares and math.sqrt(squares / (count - 1) / count), count - 1)


def paired(pairs: Sequence[tuple[float, float]]) -> Estimate:
    """Estimate the mean logarithm of each pair's first value divided by its second."""
    return mean([math.log(value) - math.log(base) for value, base in pairs])


def combined(terms: Sequence[tuple[float, Estimate]]) -> Estimate:
    """Add up independent estimates, each multiplied by its weight.

    The degrees of freedom are those of the Welch-Satterthwaite equation.
    """
    total = math.fsum(weight * term.mean for weight, term in terms)
    if not all(term.freedom for _, term in terms):
        return Estimate(total, 0, 0)
    variances = [((weight * term.error) ** 2, term.freedom) for weight, term in terms]
    variance = math.fsum(each for each, _ in variances)
    spread = math.fsum((each / variance) ** 2 / freedom for each, freedom in variances if each)
    return Estimate(total, math.sqrt(variance), 1 / spread if spread else math.inf)


def describe(values: Sequence[float], better: Better) -> Description:
    """Compute the descriptive statistics of one or more values."""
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


def verdicts(tests: Sequence[tuple[Estimate, Better]], margin: float) -> list[Verdict]:
    """Give a verdict to each logarithm of a ratio, given whether higher or lower is better.

    Pass all of a run's tests at once: their p-values are corrected for the false discovery rate.
    """
    corrected = stats.false_discovery_control([each.p for each, _ in tests]) if tests else []
    found: list[Verdict] = []
    for (estimate, better), p in zip(tests, corrected, strict=True):
        ratio = estimate.ratio()
        low, high = ratio["low"], ratio["high"]
        if low is None or high is None:
            raise ValueError("a single value has no interval, and cannot get a verdict")
        if low >= 1 - margin and high <= 1 + margin:
            found.append("equivalent")
        elif p < 1 - CONFIDENCE:
            found.append("better" if (estimate.mean > 0) == (better == "higher") else "worse")
        else:
            found.append("inconclusive")
    return found
