"""The `syscall` workload: the cost of system calls."""

from __future__ import annotations

import statistics
from typing import TypedDict

from ..common import units
from ..common.errors import InvalidResult
from ..model import Metrics
from ..parsers import documents
from ..parsers.metrics import metric, rate
from .base import Param, Workload
from .trial import Trial

# The loops per second that UnixBench gives the index 10.
_BASELINE = 15000


class SyscallParams(TypedDict):
    """The checked parameters of `syscall`. docs/workloads.md explains each."""

    time: float
    passes: int
    copies: int


class Syscall(Workload[SyscallParams]):
    """Runs the testbed's variant of UnixBench's syscall test, a loop of five cheap calls."""

    name = "syscall"
    area = "system calls"
    params = {
        "time": Param(units.duration, 1, least=0.1),
        "passes": Param(units.count, 3),
        "copies": Param(units.count, 1),
    }
    headline = "index"
    programs = ("testbed-syscall",)

    def complete(self, params: SyscallParams) -> SyscallParams:
        if params["time"] < 0.01 or params["copies"] > 4096:
            raise ValueError("give a time of 10ms or more, and 4096 copies at most")
        return params

    def seconds(self, params: SyscallParams) -> float:
        return float(params["time"] * params["passes"])

    def measure(self, trial: Trial[SyscallParams]) -> None:
        params = trial.params
        arguments = (params["time"], params["passes"], params["copies"])
        trial.run(["testbed-syscall", *map(str, arguments)])

    def read(self, text: str, params: SyscallParams) -> Metrics:
        """Score as UnixBench does: the geometric mean of the passes, without the slowest third."""
        with documents.reading(text, "the syscall variant", "see its raw output") as report:
            rates = sorted(report["rates"])
            if len(rates) != params["passes"] or rates[0] <= 0:
                raise InvalidResult(f"not all of the {params['passes']} passes did any work")
        score = statistics.geometric_mean(rates[len(rates) // 3 :])
        return {"index": metric(10 * score / _BASELINE, "1", "higher"), "rate": rate(score)}
