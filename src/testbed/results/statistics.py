"""Intervals and verdicts. docs/results.md states the method."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from scipy import stats

CONFIDENCE = 0.95
MARGIN = 0.05
LEAST_PAIRS = 3
# Two blocks that differ wildly give an interval wider than a float can hold.
_LOG_LIMIT = 700.0


@dataclass(frozen=True)
class Ratio:
    value: float
    low: float | None = None
    high: float | None = None
    p: float | None = None


@cache
def _quantile(freedom: int) -> float:
    return float(stats.t.ppf((1 + CONFIDENCE) / 2, freedom))


def describe(values: Sequence[float]) -> dict[str, float | None]:
    return {
        "n": len(values),
        "mean": statistics.fmean(values),
        "median": statistics.median(values),
        "stdev": statistics.stdev(values) if len(values) > 1 else None,
        "min": min(values),
        "max": max(values),
    }


def ratio(pairs: Sequence[tuple[float, float]]) -> Ratio:
    """The geometric mean of the pairs' ratios, with Student's interval on their logarithms."""
    logs = [math.log(value) - math.log(base) for value, base in pairs]
    mean = statistics.fmean(logs)
    if len(logs) < 2:
        return Ratio(math.exp(mean))
    error = statistics.stdev(logs) / math.sqrt(len(logs))
    half = _quantile(len(logs) - 1) * error
    p = 2 * float(stats.t.sf(abs(mean) / error, len(logs) - 1)) if error else float(mean == 0)
    low, high = max(mean - half, -_LOG_LIMIT), min(mean + half, _LOG_LIMIT)
    return Ratio(math.exp(mean), math.exp(low), math.exp(high), p)


def discoveries(p_values: Sequence[float]) -> list[bool]:
    """Which differences are real, at a false discovery rate of 5% (Benjamini-Hochberg)."""
    if not p_values:
        return []
    return [bool(p < 1 - CONFIDENCE) for p in stats.false_discovery_control(p_values)]


def verdict(estimate: Ratio, differs: bool, better: str) -> str:
    assert estimate.low is not None
    assert estimate.high is not None
    if estimate.low >= 1 - MARGIN and estimate.high <= 1 + MARGIN:
        return "equivalent"
    if not differs:
        return "inconclusive"
    return "better" if (estimate.value > 1) == (better == "higher") else "worse"
