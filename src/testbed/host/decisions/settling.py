"""Predicting whether more blocks would settle an open comparison or claim, and how many."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import NamedTuple

from . import student
from .estimates import Estimate

# The numbers of blocks that predictions are made for, each a quarter above the last.
_HORIZONS = sorted({round(1.25**power) for power in range(6, 38)})


class Question(NamedTuple):
    """A logarithm of a ratio that is still open.

    It is settled when its interval contains none of the bounds, or lies within the margin of 0.
    """

    estimate: Estimate
    pairs: int
    bounds: tuple[float, ...] = (0.0,)
    margin: float = 0

    def _open_means(self, half: float) -> list[tuple[float, float]]:
        """Return the ranges in which a mean with an interval this wide leaves the question open."""
        inside = math.log1p(self.margin) - half
        if inside > 0:
            return [(-half, -inside), (inside, half)] if inside < half else []
        ranges, reached = [], -math.inf
        for bound in sorted(self.bounds):
            ranges.append((max(bound - half, reached), bound + half))
            reached = bound + half
        return ranges

    def is_open(self) -> bool:
        """Return whether it is open with the blocks that it has."""
        ranges = self._open_means(self.estimate.half or 0)
        return any(low < self.estimate.mean < high for low, high in ranges)

    def chance(self, pairs: int) -> float:
        """Return the probability that it is settled once it has this many blocks in all."""
        estimate = self.estimate
        if pairs <= self.pairs or not estimate.error:
            return 0
        share = self.pairs / pairs
        freedom = round(estimate.freedom + pairs - self.pairs)
        quantile = student.quantile(estimate.level, freedom)
        half = quantile * estimate.error * math.sqrt(share) + estimate.slack
        later = NormalDist(estimate.mean, estimate.error * math.sqrt(1 - share))
        return 1 - sum(later.cdf(high) - later.cdf(low) for low, high in self._open_means(half))

    def blocks_needed(self, chance: float) -> int | None:
        """Return the blocks in all that settle it with this probability. None if thousands fail."""
        return next((pairs for pairs in _HORIZONS if self.chance(pairs) >= chance), None)
