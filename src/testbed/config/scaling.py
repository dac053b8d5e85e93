"""`testbed_scale`: a suite with its sizes, times and repetitions shrunk for a trial."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from testbed.host import workloads
from testbed.host.common import units
from testbed.host.common.errors import Refusal
from testbed.host.common.names import case_label
from testbed.host.workloads.base import AUTO, Param

# A verdict needs so many.
_LEAST_BLOCKS = 3


def factor(value: object) -> float:
    if units.number(value) > 1:
        raise ValueError(f"{value!r} is above 1; a scale only shrinks, as 0.05 does")
    return units.number(value)


def _shrunk(value: Any, param: Param | None, scale: float) -> Any:
    if param is None or param.least is None or value == AUTO:
        return value
    if isinstance(param.least, str):
        # A power of 2 is still a multiple of any usual block size and number of files.
        size, least = units.size_bytes(value), units.size_bytes(param.least)
        return units.size(min(size, max(int(2 ** round(math.log2(size * scale))), least)))
    digits = 3 if isinstance(param.least, float) else None
    return param.read(min(value, max(round(value * scale, digits), param.least)))


def _case(case: Mapping[str, Any], scale: float) -> dict[str, Any]:
    workload = workloads.of(case)
    params = {k: _shrunk(v, workload.params.get(k), scale) for k, v in case["params"].items()}
    try:
        params = workload.complete(params)
    except ValueError as error:
        raise Refusal(f"testbed_scale: {case_label(case)}: {error}, or raise the scale") from error
    blocks = {
        key: min(case[key], max(round(case[key] * scale), _LEAST_BLOCKS))
        for key in ("repetitions", "max_repetitions")
    }
    return {**case, "params": params, **blocks}


def scaled(suite: Mapping[str, Any], scale: float | None) -> dict[str, Any]:
    if not scale or scale == 1:
        return dict(suite)
    cases = [_case(case, scale) for case in suite["cases"]]
    return {**suite, "cases": cases, "scale": suite.get("scale", 1) * scale}
