"""How far a tool's rounding may have moved a figure, judged from the values that it printed."""

from __future__ import annotations

import math
from typing import Collection

# Tools print bytes in binary multiples too, and network rates in bits.
_BYTE_SCALES = (1.0, 2.0**10, 2.0**20, 2.0**30, 1e6 / 8, 1e9 / 8)
# Finer rounding than this share of a value changes no verdict.
_NEGLIGIBLE = 1e-4


def _step(values: Collection[float], scale: float) -> float:
    """Return the last decimal place that these values use, when written in units of `scale`.

    It is 0 if they spread over several steps, because their rounding is then part of their noise.
    """
    step, finest = scale, max(min(values) * _NEGLIGIBLE, (max(values) - min(values)) / 2.5)
    while step > finest and math.isfinite(max(values) / step):
        if all(math.isclose(value, round(value / step) * step, rel_tol=1e-11) for value in values):
            return step
        step /= 10
    return 0


def slack(values: Collection[float], unit: str, scale: float = 1) -> float:
    """Return the most by which rounding may have moved the mean logarithm of positive values.

    `scale` is what the tool's own numbers were multiplied by, if that is known.
    """
    scales = (scale, *_BYTE_SCALES) if unit in ("B", "B/s") else (scale,)
    step = max(_step(values, each) for each in scales)
    # A count is exact, however few digits it has.
    is_count = unit == "1" and step == 1
    if not step or is_count:
        return 0
    return -math.log1p(-step / 2 / min(values))
