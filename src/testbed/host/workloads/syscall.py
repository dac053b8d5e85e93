"""The testbed's own variant of UnixBench's syscall test."""

from __future__ import annotations

import statistics

from ..common import units
from ..common.errors import InvalidResult
from ..parsers import documents
from ..parsers.metrics import Metrics, metric, rate
from .base import Param, Workload
from .trial import Params, Trial

# The loops per second that UnixBench gives the index 10.
_BASELINE = 15000


class Syscall(Workload):
    name = "syscall"
    area = "system calls"
    params = {
        "time": Param(units.duration, 1, least=0.1),
        "passes": Param(units.count, 3),
        "copies": Param(units.count, 1),
    }
    headline = "index"
    programs = ("testbed-syscall",)

    def complete(self, params: Params) -> Params:
        if params["time"] < 0.01 or params["copies"] > 4096:
            raise ValueError("give a time of 10ms or more, and 4096 copies at most")
        return params

    def seconds(self, params: Params) -> float:
        return float(params["time"] * params["passes"])

    def measure(self, trial: Trial) -> None:
        argv = ["testbed-syscall", *(str(trial.params[key]) for key in self.params)]
        trial.run(argv)

    def read(self, text: str, params: Params) -> Metrics:
        """As UnixBench scores it: the geometric mean, without the slowest third of the passes."""
        with documents.reading(text, "the syscall variant", "see its raw output") as report:
            rates = sorted(report["rates"])
            if len(rates) != params["passes"] or rates[0] <= 0:
                raise InvalidResult(f"not all of the {params['passes']} passes did any work")
        score = statistics.geometric_mean(rates[len(rates) // 3 :])
        return {"index": metric(10 * score / _BASELINE, "1", "higher"), "rate": rate(score)}
