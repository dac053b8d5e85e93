"""The `stream` workload: memory bandwidth."""

from __future__ import annotations

from typing import TypedDict

from ..common import units
from ..common.errors import InvalidResult
from ..model import Metrics
from ..parsers import documents
from ..parsers.metrics import rate
from .base import AUTO, Auto, Offer, Param, Workload, or_auto
from .trial import Trial

# The bytes that each loop counts per element.
_LOOPS = {"copy": 16, "scale": 16, "add": 24, "triad": 24}
# STREAM's rules: an array's usual size, its minimum as a multiple of the CPU caches, and the
# minimum length of a loop in clock ticks.
_USUAL, _CACHES, _TICKS = 80 << 20, 4, 20


class StreamParams(TypedDict):
    """The checked parameters of `stream`. docs/workloads.md explains each."""

    size: str
    passes: int
    threads: int | Auto


class Stream(Workload[StreamParams]):
    """Runs the testbed's variant of STREAM: copy, scale, add and triad over three large arrays."""

    name = "stream"
    area = "memory"
    params = {
        "size": Param(or_auto(units.size), AUTO),
        "passes": Param(lambda value: units.whole(value, least=2), 10),
        "threads": Param(or_auto(units.count), AUTO),
    }
    headline = "triad"
    programs = ("testbed-stream",)

    def fit(self, params: StreamParams, offer: Offer) -> StreamParams:
        fitted = params.copy()
        if params["size"] == AUTO:
            fitted["size"] = units.size(max(_CACHES * (offer.cache or 0), _USUAL))
        if params["threads"] == AUTO:
            fitted["threads"] = offer.cpus
        return fitted

    def skip_reason(self, params: StreamParams, offer: Offer) -> str | None:
        needed = 3 * units.size_bytes(params["size"])
        if needed > 0.8 * offer.memory:
            return (
                f"three arrays take {units.mebibytes(needed)} of the sandbox's "
                f"{units.mebibytes(offer.memory)}; raise resources.memory, or lower size"
            )
        return None

    def measure(self, trial: Trial[StreamParams]) -> None:
        params, size = trial.params, units.size_bytes(trial.params["size"])
        if not trial.site.cache or size < _CACHES * trial.site.cache:
            trial.flags.append("cpu-cached")
        argv = ["testbed-stream", *map(str, (size, params["passes"], params["threads"]))]
        trial.run(argv)

    def read(self, text: str, params: StreamParams) -> Metrics:
        with documents.reading(text, "the STREAM variant", "see its raw output") as report:
            if report["wrong"]:
                raise InvalidResult(f"{report['wrong']} elements of the arrays are wrong")
            if min(report[loop] for loop in _LOOPS) < _TICKS * max(report["tick"], 1e-6):
                raise InvalidResult("a loop was too short for the clock; raise size")
            return {k: rate(n * report["elements"] / report[k], "B/s") for k, n in _LOOPS.items()}
