"""Means with their confidence intervals. docs/statistics.md explains the method."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Mapping, Sequence, TypedDict

from ..model import Case
from . import student

CONFIDENCE = 0.95
# Two blocks that differ wildly give an interval wider than a float can hold.
_LOG_LIMIT = 700.0


class Interval(TypedDict):
    """A 95% confidence interval. Both ends are None if there was only one value."""

    low: float | None
    high: float | None


class Ratio(Interval):
    """The geometric mean of some ratios, with its confidence interval."""

    ratio: float


@dataclass(frozen=True)
class Estimate:
    """A mean, with its standard error and degrees of freedom. A single value has 0 degrees."""

    mean: float = 0
    error: float = 0
    freedom: float = math.inf
    # How far the tool's rounding may have moved the mean.
    slack: float = 0
    # The factor by which stopping on the data would raise the error rate. See `looks`.
    looks: float = 1

    @property
    def half(self) -> float | None:
        """Half the width of the confidence interval, or None for a single value."""
        if not self.freedom:
            return None
        if not self.error:
            return self.slack
        return self.error * student.quantile(self.level, self.freedom) + self.slack

    @property
    def level(self) -> float:
        """The share of Student's distribution that lies outside the interval.

        A test has to hold after every block, but an interval only after the last one. That takes a
        smaller correction, which the simulations of docs/statistics.md check.
        """
        return (1 - CONFIDENCE) / math.sqrt(self.looks)

    @property
    def p(self) -> float:
        """The two-sided p-value of the hypothesis that the true mean is 0."""
        distance = max(abs(self.mean) - self.slack, 0)
        if not self.error:
            return float(distance == 0)
        return min(self.looks * student.tails(distance / self.error, self.freedom), 1)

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


def looks(case: Case) -> float:
    """Return how many independent tests it is worth to test a case after each of its blocks.

    Each of those tests is made at 5% divided by this, as in Pocock's design. The chance that a mean
    ever strays from its interval grows with the logarithm of the span of blocks.
    """
    if not case.get("auto"):
        return 1
    return 1 + 2.2 * math.log(case["max_repetitions"] / case["repetitions"])


def mean(values: Sequence[float]) -> Estimate:
    """Estimate the mean of one or more values."""
    count, middle = len(values), fmean(values)
    squares = math.fsum((value - middle) ** 2 for value in values)
    return Estimate(middle, squares and math.sqrt(squares / (count - 1) / count), count - 1)


def by_block(values: Mapping[int, float], others: Mapping[int, float]) -> list[tuple[float, float]]:
    """Return the two values of each block that has both."""
    return [(value, others[block]) for block, value in values.items() if block in others]


def paired(pairs: Sequence[tuple[float, float]], looks: float = 1, slack: float = 0) -> Estimate:
    """Estimate the mean logarithm of each pair's first value divided by its second."""
    found = mean([math.log(value) - math.log(base) for value, base in pairs])
    return Estimate(found.mean, found.error, found.freedom, slack, looks)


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
    return Estimate(
        total,
        math.sqrt(variance),
        1 / spread if spread else math.inf,
        math.fsum(abs(weight) * term.slack for weight, term in terms),
        max((term.looks for _, term in terms), default=1),
    )
