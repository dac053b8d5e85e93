"""Decides whether a case has had enough blocks to reach the precision that its suite asks for."""

from __future__ import annotations

import math
from typing import Mapping, Sequence

from ..decisions import estimates

# Fewer blocks agree by luck so often that stopping at them would make intervals too narrow.
LEAST_BLOCKS = 8


def _narrow(logs: Sequence[float], wanted: float) -> bool:
    if len(logs) < LEAST_BLOCKS:
        return False
    return (estimates.mean(logs).half or 0) <= math.log1p(wanted)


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
