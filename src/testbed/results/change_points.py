"""Finding the steps in a noisy series. docs/history.md has the method and its calibration.

The values are logarithms, so a step is a factor.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .statistics import Estimate

# The chance that one place of a steady series looks like a step. It is chosen so that under 5% of
# steady histories ever raise an alarm, if each is checked after every one of 30 runs.
_LEVEL, _CALIBRATED_RUNS = 5e-4, 30
# The noise that is assumed before a series shows its own, and how many runs that counts for.
_USUAL_NOISE, _USUAL_RUNS = 0.04, 2
# By how many variances a candidate for a step must improve the fit.
_PENALTY = 9
# Turns the median distance between neighbours into a standard deviation, for normal noise.
_FROM_MEDIAN_DISTANCE = 1 / (0.6745 * math.sqrt(2))
_Values = NDArray[np.float64]


class Step(NamedTuple):
    """A lasting change of level."""

    # The index of the first value at the new level.
    start: int
    before: float
    # The new level minus the old.
    size: Estimate


class Segmentation(NamedTuple):
    """What a series consists of."""

    steps: list[Step]
    # The indexes of single values that left the level, and came back at once.
    outliers: list[int]
    # The standard deviation from run to run, without steps and outliers.
    noise: float


def _moderated(squares: float, freedom: int) -> float:
    """Estimate a variance from a sum of squares, which says little in a short series."""
    return (squares + _USUAL_RUNS * _USUAL_NOISE**2) / (freedom + _USUAL_RUNS)


def partition(values: _Values, penalty: float) -> list[int]:
    """Return the bounds of the segments with the least squared error, if each costs `penalty`."""
    count = len(values)
    sums = np.concatenate(([0], np.cumsum(values - values.mean())))
    lengths = np.arange(count, 0, -1)
    least, starts = np.zeros(count + 1), [0] * (count + 1)
    for end in range(1, count + 1):
        # The sum of the squared values is the same for every partition, so it is left out.
        costs = least[:end] - (sums[end] - sums[:end]) ** 2 / lengths[-end:]
        starts[end] = int(costs.argmin())
        least[end] = costs[starts[end]] + penalty
    bounds = [count]
    while bounds[-1]:
        bounds.append(starts[bounds[-1]])
    return bounds[::-1]


def _steps(values: _Values, errors: _Values, bounds: Sequence[int]) -> tuple[list[Step], float]:
    """Estimate the step at each inner bound, and the noise around the levels."""
    starts, lengths = np.array(bounds[:-1]), np.diff(bounds)
    levels = np.add.reduceat(values, starts) / lengths
    freedom = len(values) - len(levels)
    variance = _moderated(float(((values - np.repeat(levels, lengths)) ** 2).sum()), freedom)
    # A run is never surer than its own samples make it.
    of_levels = np.maximum(variance, np.add.reduceat(errors**2, starts) / lengths) / lengths
    steps = []
    for old, new in pairwise(range(len(levels))):
        error = math.sqrt(of_levels[old] + of_levels[new])
        size = Estimate(float(levels[new] - levels[old]), error, freedom + _USUAL_RUNS)
        steps.append(Step(bounds[new], float(levels[old]), size))
    return steps, math.sqrt(variance)


def _confirmed(
    values: _Values, errors: _Values, least: float, level: float
) -> tuple[list[Step], float]:
    """Find candidates generously, and drop the weakest until each one left passes its test."""
    rough = float(np.median(np.abs(np.diff(values)))) * _FROM_MEDIAN_DISTANCE
    freedom = len(values) - 1
    bounds = partition(values, _PENALTY * _moderated(rough**2 * freedom, freedom))
    while True:
        steps, noise = _steps(values, errors, bounds)
        by_strength = sorted(steps, key=lambda step: abs(step.size.mean) / step.size.error)
        weak = (s for s in by_strength if abs(s.size.mean) <= least or s.size.p >= level)
        weakest = next(weak, None)
        if weakest is None:
            return steps, noise
        bounds.remove(weakest.start)


def find(
    values: Sequence[float], errors: Sequence[float], margin: float, series: int = 1
) -> Segmentation:
    """Find the steps larger than `margin`, a fraction, in values with these standard errors.

    `series` is the number of series that are searched together, which share the false alarms.
    """
    kept = np.arange(len(values))
    every, every_error = np.array(values, dtype=float), np.array(errors, dtype=float)
    if len(values) < 2:
        return Segmentation([], [], _USUAL_NOISE)
    # A longer series has more places that can look like a step by chance.
    level = _LEVEL / series / max(len(values) / _CALIBRATED_RUNS, 1)
    while True:
        steps, noise = _confirmed(every[kept], every_error[kept], math.log1p(margin), level)
        spikes = [
            away.start
            for away, back in pairwise(steps)
            if back.start == away.start + 1 and away.size.mean * back.size.mean < 0
        ]
        if not spikes:
            outliers = sorted({*range(len(values))} - {*kept.tolist()})
            return Segmentation(
                [s._replace(start=int(kept[s.start])) for s in steps], outliers, noise
            )
        kept = np.delete(kept, spikes)
