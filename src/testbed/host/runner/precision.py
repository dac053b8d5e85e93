"""Decides whether a case has had enough blocks to reach the precision that its suite asks for."""

from __future__ import annotations

import math
import statistics
from typing import Mapping, Sequence

# Fewer blocks agree by luck so often that stopping at them would make intervals too narrow.
LEAST_BLOCKS = 8


def quantile(freedom: int) -> float:
    """Return Student's t quantile for a two-sided 95% interval, since hosts have no SciPy.

    It uses the Cornish-Fisher expansion, which is within 0.1% from 4 degrees of freedom up.
    """
    z = statistics.NormalDist().inv_cdf(0.975)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))


def _narrow(logs: Sequence[float], wanted: float) -> bool:
    if len(logs) < LEAST_BLOCKS:
        return False
    half = quantile(len(logs) - 1) * statistics.stdev(logs) / math.sqrt(len(logs))
    return half <= math.log1p(wanted)


def reached(values: Mapping[str, Mapping[int, float]], baseline: str, wanted: float) -> bool:
    """Return whether each stack's ratio to the baseline has a 95% interval within `wanted`.

    `values` has the headline metric by stack and block, and `wanted` is a fraction. If no stack can
    be paired with the baseline, the interval of each stack's own mean counts.
    """
    logs = {
        stack: {block: math.log(value) for block, value in blocks.items() if value > 0}
        for stack, blocks in values.items()
    }
    base = logs.get(baseline, {})
    series = [
        [log - base[block] for block, log in blocks.items() if block in base]
        for stack, blocks in logs.items()
        if stack != baseline
    ]
    series = [*filter(None, series)] or [[*blocks.values()] for blocks in logs.values() if blocks]
    return all(_narrow(each, wanted) for each in series)
