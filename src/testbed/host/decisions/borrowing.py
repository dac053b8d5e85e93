"""Borrowing variance between related comparisons, which a few blocks alone estimate poorly.

This is the moderated t statistic of Smyth (2004), with a cap on what is borrowed.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import replace
from statistics import fmean
from typing import Hashable, Sequence

from .estimates import Estimate

# The most degrees of freedom that a comparison borrows.
_MOST = 10.0
# From this many cases on, a stack borrows only from itself.
_OWN_CASES = 4


def _digamma(x: float) -> float:
    if x < 6:
        return _digamma(x + 1) - 1 / x
    return math.log(x) - 1 / (2 * x) - 1 / (12 * x**2)


def _trigamma(x: float) -> float:
    if x < 6:
        return _trigamma(x + 1) + 1 / x**2
    return 1 / x + 1 / (2 * x**2) + 1 / (6 * x**3)


def _variance(estimate: Estimate) -> float:
    """Return the variance of a single block."""
    return estimate.error**2 * (estimate.freedom + 1)


def _log_bias(freedom: float) -> float:
    """Return the mean error of a variance's logarithm."""
    return _digamma(freedom / 2) - math.log(freedom / 2)


def _lends(estimate: Estimate) -> bool:
    return 2 <= estimate.freedom < math.inf and _variance(estimate) > 1e-20


def borrowed(estimates: Sequence[Estimate]) -> list[Estimate]:
    """Move the variance of each of these paired estimates towards that of the others.

    The more their variances differ beyond chance, the less is borrowed.
    """
    lenders = [each for each in estimates if _lends(each)]
    if len(lenders) < 2:
        return list(estimates)
    logs = [math.log(_variance(each)) - _log_bias(each.freedom) for each in lenders]
    middle = fmean(logs)
    observed = sum((log - middle) ** 2 for log in logs) / (len(logs) - 1)
    excess = observed - fmean(_trigamma(each.freedom / 2) for each in lenders)
    # A small family says little about the typical variance, and that adds to the spread.
    spread = max(excess, _trigamma(_MOST / 2)) + observed / len(lenders) ** 2
    # The inverse of the trigamma function, within 5% from 1 degree up.
    prior = round(min(1 / spread + math.sqrt(1 / spread**2 + 2.6 / spread), _MOST), 1)
    if not prior:
        return list(estimates)
    typical = math.exp(middle + _log_bias(prior))

    def moderated(each: Estimate) -> Estimate:
        freedom = each.freedom + prior
        pooled = (each.freedom * _variance(each) + prior * typical) / freedom
        return replace(each, error=math.sqrt(pooled / (each.freedom + 1)), freedom=freedom)

    return [moderated(each) if _lends(each) else each for each in estimates]


def among_related(entries: Sequence[tuple[Hashable, str, Estimate]]) -> list[Estimate]:
    """Borrow within each family. An entry is a host's workload and metric, a stack and an estimate.

    Noise differs by stack, so a stack with enough cases of a workload is a family of its own.
    """
    cases = Counter((measured, stack) for measured, stack, _ in entries)
    families = defaultdict(list)
    for index, (measured, stack, _) in enumerate(entries):
        families[measured, stack if cases[measured, stack] >= _OWN_CASES else None].append(index)
    found: dict[int, Estimate] = {}
    for members in families.values():
        found.update(zip(members, borrowed([entries[index][2] for index in members])))
    return [found[index] for index in range(len(entries))]
