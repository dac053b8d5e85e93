"""Turning estimates into verdicts. docs/statistics.md defines each."""

from __future__ import annotations

from typing import Literal, Sequence

from ..model import Better
from .estimates import CONFIDENCE, Estimate

Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
# The default for the largest difference that counts as `equivalent`.
MARGIN = 0.05
# A verdict needs this many blocks.
LEAST_PAIRS = 3


def _threshold(p_values: Sequence[float]) -> float:
    """Return the largest p-value that is significant by Benjamini and Hochberg, or -1."""
    step = (1 - CONFIDENCE) / max(len(p_values), 1)
    return max((p for rank, p in enumerate(sorted(p_values), 1) if p < rank * step), default=-1)


def verdicts(tests: Sequence[tuple[Estimate, Better]], margin: float) -> list[Verdict]:
    """Give a verdict to each logarithm of a ratio, given whether higher or lower is better.

    Pass a whole family of tests at once: their p-values are corrected for the false discovery rate.
    """
    p_values = [each.p for each, _ in tests]
    threshold = _threshold(p_values)
    found: list[Verdict] = []
    for (estimate, better), p in zip(tests, p_values):
        ratio = estimate.ratio()
        low, high = ratio["low"], ratio["high"]
        if low is None or high is None:
            raise ValueError("a single value has no interval, and cannot get a verdict")
        if low >= 1 - margin and high <= 1 + margin:
            found.append("equivalent")
        elif p <= threshold:
            found.append("better" if (estimate.mean > 0) == (better == "higher") else "worse")
        else:
            found.append("inconclusive")
    return found


def despite_failures(verdict: Verdict, failed: bool, baseline_failed: bool) -> Verdict:
    """Keep a verdict only if it would hold however bad the failed samples really were."""
    if failed and verdict != "worse":
        return "inconclusive"
    if baseline_failed and verdict != "better":
        return "inconclusive"
    return verdict
