"""Student's t distribution, since hosts have no SciPy."""

from __future__ import annotations

import math
from functools import lru_cache
from statistics import NormalDist

# From here on the normal distribution is the more exact of the two calculations.
_NORMAL_FROM = 1e7
_TINY = 1e-300


def _fraction(a: float, b: float, x: float) -> float:
    """Evaluate the continued fraction of the incomplete beta function, by Lentz's method."""
    upper, lower = 1.0, 1 / ((1 - (a + b) * x / (a + 1)) or _TINY)
    value = lower
    for m in range(1, 10_000):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for term in (even, odd):
            lower = 1 / ((1 + term * lower) or _TINY)
            upper = (1 + term / upper) or _TINY
            value *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    return value


def _log_beta(freedom: float) -> float:
    return math.lgamma(freedom / 2) + math.lgamma(0.5) - math.lgamma((freedom + 1) / 2)


def tails(t: float, freedom: float) -> float:
    """Return the probability of a value further from 0 than `t`, on either side."""
    if freedom > _NORMAL_FROM:
        return math.erfc(abs(t) / math.sqrt(2))
    odds = min(t * t / freedom, 1 / _TINY)
    if not odds:
        return 1.0
    a, x, rest = freedom / 2, 1 / (1 + odds), odds / (1 + odds)
    front = math.exp(-a * math.log1p(odds) + math.log(rest) / 2 - _log_beta(freedom))
    if x < (a + 1) / (a + 2.5):
        return front * _fraction(a, 0.5, x) / a
    return 1 - front * _fraction(0.5, a, rest) * 2


@lru_cache(maxsize=8192)
def quantile(probability: float, freedom: float) -> float:
    """Return the `t` for which `tails` gives this probability."""
    t = -NormalDist().inv_cdf(probability / 2)
    if freedom > _NORMAL_FROM:
        return t
    # Newton's method on the logarithms of both, where the tails are almost a straight line.
    scale = _log_beta(freedom) + math.log(freedom) / 2
    for _ in range(100):
        outside = tails(t, freedom)
        density = math.exp(-(freedom + 1) / 2 * math.log1p(t * t / freedom) - scale)
        step = math.log(outside / probability) * outside / (2 * density * t)
        t *= math.exp(step)
        if abs(step) < 1e-8:
            break
    return t
