"""The `pi` and `pi-io` workloads: computing digits of pi, and y-cruncher's I/O test."""

from __future__ import annotations

import re
from typing import TypedDict

from ..common import paths, units
from ..common.errors import InvalidResult
from ..model import Metrics
from ..parsers import documents, y_cruncher
from ..parsers.metrics import metric, seconds
from .base import AUTO, Auto, Offer, Param, Workload, one_of, or_auto
from .file_io import FileWorkload
from .output import Output
from .trial import Trial

Y_CRUNCHER, _STAND_IN = "y-cruncher", "stand-in"
_COMMAND = ["env", "-C", "/tmp", f"{paths.Y_CRUNCHER}/y-cruncher", "skip-warnings", "pause:-2"]
_NOT_SUPPLIED = (
    "y-cruncher is not free software, and is for x86_64; name yours in testbed_y_cruncher"
)
_FIRST_DECIMALS = "14159265358979323846"


def _digits(value: object) -> int:
    """Read a number of digits in y-cruncher's notation, where 25m is 25 million."""
    match = re.fullmatch(r"(\d+)([kmb]?)", str(value).strip().lower(), re.ASCII)
    digits = int(match[1]) * 1000 ** " kmb".index(match[2] or " ") if match else 0
    if digits < 1000:
        raise ValueError(f"{value!r} is not a number of digits from 1000 up, such as 25m")
    return digits


class PiParams(TypedDict):
    """The checked parameters of `pi`. docs/workloads.md explains each."""

    program: str
    digits: int
    threads: int | Auto


class Pi(Workload[PiParams]):
    """Times computing digits of pi, with y-cruncher if it is supplied, or else with a stand-in."""

    name = "pi"
    area = "CPU"
    params = {
        "program": Param(or_auto(one_of(Y_CRUNCHER, _STAND_IN)), AUTO),
        "digits": Param(_digits, 10_000_000, least=100_000),
        "threads": Param(or_auto(units.count), AUTO),
    }
    headline = "time"
    # y-cruncher starts a program that is named after a processor, such as `13-HSW ~ Airi`.
    programs = ("testbed-pi", "y-cruncher", "??-*")

    def fit(self, params: PiParams, offer: Offer) -> PiParams:
        fitted = params.copy()
        if params["program"] == AUTO:
            fitted["program"] = Y_CRUNCHER if Y_CRUNCHER in offer.images else _STAND_IN
        if params["threads"] == AUTO:
            fitted["threads"] = offer.cpus
        return fitted

    def skip_reason(self, params: PiParams, offer: Offer) -> str | None:
        return _NOT_SUPPLIED if params["program"] not in (_STAND_IN, *offer.images) else None

    def image(self, params: PiParams) -> str:
        return Y_CRUNCHER if params["program"] == Y_CRUNCHER else super().image(params)

    def timeout(self, params: PiParams) -> float:
        return super().timeout(params) + float(params["digits"]) / 20_000

    def measure(self, trial: Trial[PiParams]) -> None:
        digits, threads = trial.params["digits"], trial.params["threads"]
        if trial.params["program"] == _STAND_IN:
            trial.run(["testbed-pi", str(digits), str(threads)])
        else:
            trial.run([*_COMMAND, "custom", "pi", f"-dec:{digits}", "-od:0", f"-TD:{threads}"])

    def read(self, text: str, params: PiParams) -> Metrics:
        if params["program"] == Y_CRUNCHER:
            return y_cruncher.computation(text)
        with documents.reading(text, "the stand-in", "see its raw output") as report:
            if report["first"] != _FIRST_DECIMALS:
                raise InvalidResult(f"3.{report['first']} is not pi")
            busy = 100 * report["cpu_seconds"] / report["seconds"] / params["threads"]
            return {"time": seconds(report["seconds"]), "efficiency": metric(busy, "%", "higher")}


class PiIoParams(TypedDict):
    """The checked parameters of `pi-io`. docs/workloads.md explains each."""

    memory: str
    min_io: str


class PiIo(FileWorkload[PiIoParams]):
    """Runs y-cruncher's disk benchmark, which reads and writes sequentially and in strides."""

    name = "pi-io"
    params = {
        "memory": Param(units.size, "256m", least="256m"),
        "min_io": Param(units.size, "256k"),
    }
    headline = "write"
    programs = Pi.programs

    def skip_reason(self, params: PiIoParams, offer: Offer) -> str | None:
        return None if Y_CRUNCHER in offer.images else _NOT_SUPPLIED

    def image(self, params: PiIoParams) -> str:
        return Y_CRUNCHER

    def file_size(self, params: PiIoParams) -> int:
        """Return the most that y-cruncher writes: by release, 4 or 8 times its memory."""
        return 8 * units.size_bytes(params["memory"])

    def timeout(self, params: PiIoParams) -> float:
        return 4 * super().timeout(params)

    def measure(self, trial: Trial[PiIoParams]) -> None:
        memory = units.size_bytes(trial.params["memory"])
        min_io = units.size_bytes(trial.params["min_io"])
        options = [f"-M:{memory}", f"-minIO:{min_io}", "-swap:raid0", paths.DATA_MOUNT]
        self.run(trial, [*_COMMAND, "benchio", *options])

    def reported(self, output: Output, params: PiIoParams) -> dict[str, float]:
        return {}

    def read(self, text: str, params: PiIoParams) -> Metrics:
        return y_cruncher.transfers(text)
