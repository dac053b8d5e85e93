"""The statistics of the summary. Those that the runner needs too are in `host.decisions`."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence

from testbed.host.decisions.borrowing import borrowed
from testbed.host.decisions.estimates import CONFIDENCE, Estimate, combined, mean, paired
from testbed.host.decisions.verdicts import LEAST_PAIRS, MARGIN, verdicts
from testbed.host.model import Better

from .records import Description

__all__ = [
    "CONFIDENCE",
    "LEAST_PAIRS",
    "MARGIN",
    "Estimate",
    "borrowed",
    "combined",
    "describe",
    "mean",
    "paired",
    "verdicts",
]


def describe(values: Sequence[float], better: Better, looks: float = 1) -> Description:
    """Compute the descriptive statistics of one or more values."""
    plain = mean(values)
    estimate = Estimate(plain.mean, plain.error, plain.freedom, looks=looks)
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
