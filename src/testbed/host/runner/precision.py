"""Whether a case has had enough blocks. The runner has no SciPy, so Student's quantile is here."""

from __future__ import annotations

import math
import statistics
from typing import Mapping, Sequence

# Fewer blocks agree by luck so often that stopping at them would make intervals too narrow.
LEAST_BLOCKS = 8


def quantile(freedom: int) -> float:
    """Of a 95% interval, by the Cornish-Fisher expansion: within 0.1% from 4 degrees up."""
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
    """`values` has each stack's by block. Without a pair to compare, a stack's own mean counts."""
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
