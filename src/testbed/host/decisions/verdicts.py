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


def _discoveries(ordered: Sequence[float], rate: float) -> int:
    """Count the sorted p-values that are significant by Benjamini and Hochberg's procedure."""
    step = rate / max(len(ordered), 1)
    return max((rank for rank, p in enumerate(ordered, 1) if p < rank * step), default=0)


def _threshold(p_values: Sequence[float], adaptive: bool) -> float:
    """Return the largest significant p-value, or -1.

    With `adaptive`, each pass tells the next how many differences are real, since those cannot be
    false discoveries. That repeats the two stages of Benjamini, Krieger and Yekutieli (2006).
    """
    ordered, rate = sorted(p_values), 1 - CONFIDENCE
    if adaptive:
        rate /= 1 + rate
    count, real = _discoveries(ordered, rate), 0
    while adaptive and real < count < len(ordered):
        real = count
        count = _discoveries(ordered, rate * len(ordered) / (len(ordered) - real))
    return ordered[count - 1] if count else -1


def verdicts(
    tests: Sequence[tuple[Estimate, Better]], margin: float, adaptive: bool = True
) -> list[Verdict]:
    """Give a verdict to each logarithm of a ratio, given whether higher or lower is better.

    Pass a whole family of tests at once: their p-values are corrected for the false discovery rate.
    """
    p_values = [each.p for each, _ in tests]
    threshold = _threshold(p_values, adaptive)
    found: list[Verdict] = []
    for (estimate, better), p in zip(tests, p_values):
        ratio = estimate.ratio()
        low, high = ratio["low"], ratio["high"]
        if low is None or high is None:
            raise ValueError("a single value has no interval, and cannot get a verdict")
        if low >= 1 - margin and high <= 1 + margin:
            found.append("equivalent")
        elif p <= threshold and (low > 1 or high < 1):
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
