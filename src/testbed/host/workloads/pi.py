"""Digits of pi, by y-cruncher or by the testbed's stand-in, and y-cruncher's I/O test."""

from __future__ import annotations

import re

from ..common import paths, units
from ..common.errors import InvalidResult
from ..parsers import documents, y_cruncher
from ..parsers.metrics import Metrics, metric, seconds
from .base import AUTO, Offer, Param, Workload, one_of, or_auto
from .file_io import FileWorkload
from .output import Output
from .trial import Params, Trial

Y_CRUNCHER, _STAND_IN = "y-cruncher", "stand-in"
_COMMAND = ["env", "-C", "/tmp", f"{paths.Y_CRUNCHER}/y-cruncher", "skip-warnings", "pause:-2"]
_SUPPLY = "y-cruncher is not free software, and is for x86_64; name yours in testbed_y_cruncher"
_FIRST = "14159265358979323846"


def _digits(value: object) -> int:
    """As y-cruncher writes them: 25m is 25 million."""
    match = re.fullmatch(r"(\d+)([kmb]?)", str(value).strip().lower(), re.ASCII)
    digits = int(match[1]) * 1000 ** " kmb".index(match[2] or " ") if match else 0
    if digits < 1000:
        raise ValueError(f"{value!r} is not a number of digits from 1000 up, such as 25m")
    return digits


class Pi(Workload):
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

    def fit(self, params: Params, offer: Offer) -> Params:
        program = Y_CRUNCHER if Y_CRUNCHER in offer.images else _STAND_IN
        fitted = {"program": program, "threads": offer.cpus}
        return {key: fitted[key] if value == AUTO else value for key, value in params.items()}

    def obstacle(self, params: Params, offer: Offer) -> str | None:
        return _SUPPLY if params["program"] not in (_STAND_IN, *offer.images) else None

    def image(self, params: Params) -> str:
        return Y_CRUNCHER if params["program"] == Y_CRUNCHER else super().image(params)

    def timeout(self, params: Params) -> float:
        return super().timeout(params) + float(params["digits"]) / 20_000

    def measure(self, trial: Trial) -> None:
        digits, threads = trial.params["digits"], trial.params["threads"]
        if trial.params["program"] == _STAND_IN:
            trial.run(["testbed-pi", str(digits), str(threads)])
        else:
            trial.run([*_COMMAND, "custom", "pi", f"-dec:{digits}", "-od:0", f"-TD:{threads}"])

    def read(self, text: str, params: Params) -> Metrics:
        if params["program"] == Y_CRUNCHER:
            return y_cruncher.computation(text)
        with documents.reading(text, "the stand-in", "see its raw output") as report:
            if report["first"] != _FIRST:
                raise InvalidResult(f"3.{report['first']} is not pi")
            busy = 100 * report["cpu_seconds"] / report["seconds"] / params["threads"]
            return {"time": seconds(report["seconds"]), "efficiency": metric(busy, "%", "higher")}


class PiIo(FileWorkload):
    name = "pi-io"
    params = {
        "memory": Param(units.size, "256m", least="256m"),
        "min_io": Param(units.size, "256k"),
    }
    headline = "write"
    programs = Pi.programs

    def obstacle(self, params: Params, offer: Offer) -> str | None:
        return None if Y_CRUNCHER in offer.images else _SUPPLY

    def image(self, params: Params) -> str:
        return Y_CRUNCHER

    def file_size(self, params: Params) -> int:
        """y-cruncher chooses it: four or eight times its memory, by release."""
        return 8 * units.size_bytes(params["memory"])

    def timeout(self, params: Params) -> float:
        return 4 * super().timeout(params)

    def measure(self, trial: Trial) -> None:
        memory, least = (units.size_bytes(trial.params[key]) for key in self.params)
        options = [f"-M:{memory}", f"-minIO:{least}", "-swap:raid0", paths.DATA_MOUNT]
        self.run(trial, [*_COMMAND, "benchio", *options])

    def reported(self, output: Output, params: Params) -> dict[str, float]:
        return {}

    def read(self, text: str, params: Params) -> Metrics:
        return y_cruncher.transfers(text)
