"""A metric as it is stored."""

from __future__ import annotations

import math
from typing import Any, Dict

from ..errors import InvalidResult

Metric = Dict[str, Any]
Metrics = Dict[str, Metric]


def _metric(value: float, unit: str, better: str) -> Metric:
    if not math.isfinite(value) or value <= 0:
        raise InvalidResult(f"{value} {unit} is not a measurement")
    return {"value": float(value), "unit": unit, "better": better}


def seconds(value: float) -> Metric:
    return _metric(value, "s", "lower")


def rate(value: float, unit: str = "1/s") -> Metric:
    return _metric(value, unit, "higher")
