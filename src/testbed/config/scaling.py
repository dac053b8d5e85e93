"""Applies `testbed_scale`, which shrinks a suite's sizes, times and repetitions for a trial."""

from __future__ import annotations

import math

from testbed.host import workloads
from testbed.host.common import units
from testbed.host.common.errors import Refusal
from testbed.host.common.names import case_label
from testbed.host.model import Case, ParamValue, Suite
from testbed.host.workloads.base import AUTO, Param

# The fewest blocks from which a verdict can be drawn.
_LEAST_BLOCKS = 3
# Bonnie++'s single-byte tests make millions of system calls, whatever the size of its file.
_NO_SINGLE_BYTES = "a scale leaves out the single-byte tests of Bonnie++"


def factor(value: object) -> float:
    """Read a scale: a number above 0 and at most 1."""
    if units.number(value) > 1:
        raise ValueError(f"{value!r} is above 1; a scale only shrinks, as 0.05 does")
    return units.number(value)


def _shrunk(value: ParamValue, param: Param | None, scale: float) -> ParamValue:
    if param is None or param.least is None or value == AUTO:
        return value
    if isinstance(param.least, str):
        # A power of 2 is still a multiple of any usual block size and number of files.
        size, least = units.size_bytes(value), units.size_bytes(param.least)
        return units.size(min(size, max(int(2 ** round(math.log2(size * scale))), least)))
    assert not isinstance(value, str), "a parameter with a numeric minimum is a number"
    digits = 3 if isinstance(param.least, float) else None
    return param.read(min(value, max(round(value * scale, digits), param.least)))


def _blocks(count: int, scale: float) -> int:
    return min(count, max(round(count * scale), _LEAST_BLOCKS))


def _case(case: Case, scale: float) -> Case:
    workload = workloads.of(case)
    params = {k: _shrunk(v, workload.params.get(k), scale) for k, v in case["params"].items()}
    if case["workload"] == "bonnie":
        params["per_char"] = False
    try:
        params = workload.complete(params)
    except ValueError as error:
        raise Refusal(f"testbed_scale: {case_label(case)}: {error}, or raise the scale") from error
    return {
        **case,
        "params": params,
        "repetitions": _blocks(case["repetitions"], scale),
        "max_repetitions": _blocks(case["max_repetitions"], scale),
    }


def scaled(suite: Suite, scale: float | None) -> Suite:
    """Return a copy of the suite with every case shrunk by `scale`. None or 1 changes nothing."""
    if not scale or scale == 1:
        return suite.copy()
    cases = [_case(case, scale) for case in suite["cases"]]
    return {**suite, "cases": cases, "scale": suite.get("scale", 1) * scale}


def left_out(suite: Suite) -> list[str]:
    """Say what a suite's scale has left out, rather than shrunk."""
    if "scale" not in suite:
        return []
    bonnie = [case for case in suite["cases"] if case["workload"] == "bonnie"]
    return [_NO_SINGLE_BYTES] if any(not case["params"]["per_char"] for case in bonnie) else []
