"""How long a suite will take, before any of its samples has told."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from testbed.host import workloads
from testbed.host.common import units
from testbed.host.engines import wrapper
from testbed.host.runner import schedule

# Rough seconds for a sandbox to come and go on a server, by its isolation.
_SANDBOX = {"shared-kernel": 0.5, "user-space-kernel": 0.7, "virtual-machine": 2.5}
_SETTLE = float(wrapper.SETTLE[1])


def seconds(case: Mapping[str, Any], isolations: Iterable[str]) -> float:
    """Of one block."""
    workload, params = workloads.of(case), case["params"]
    crowd = params["count"] + 1 if case["workload"] in ("density", "footprint") else 0
    sandboxes = crowd or 1 + bool(case["workload"] == "lifecycle" or workload.client(params))
    waiting = 2 * params.get("settle", 0) if crowd else _SETTLE * bool(workload.programs)
    return sum(workload.seconds(params) + waiting + sandboxes * _SANDBOX[i] for i in isolations)


def blocks(case: Mapping[str, Any], key: str = "repetitions") -> int:
    return int(case["warmup"] + case[key] + schedule.profiles(case))


def is_open(case: Mapping[str, Any]) -> bool:
    """Whether it does fixed work, for as long as that takes on the host."""
    workload = workloads.of(case)
    return not workload.seconds(case["params"]) and workload.area not in ("containers", "footprint")


def total(cases: Iterable[tuple[Mapping[str, Any], float]]) -> str:
    """From each case with the seconds of its block."""
    timed = [(case, block) for case, block in cases if block]
    least, most = (
        sum(block * blocks(case, key) for case, block in timed)
        for key in ("repetitions", "max_repetitions")
    )
    unknown = sum(is_open(case) for case, _ in timed)
    return (
        f"about {units.clock(least)}"
        + f", or up to {units.clock(most)} for its precision" * (most > least)
        + f", plus the fixed work of {unknown} case(s)" * bool(unknown)
    )
