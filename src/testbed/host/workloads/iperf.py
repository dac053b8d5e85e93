"""The `iperf` workload: TCP bandwidth."""

from __future__ import annotations

from typing import Literal, Sequence

from ..common import units
from ..linux.network import PORT
from ..model import Metrics
from ..parsers import iperf, iperf3
from .base import Param, one_of, whole_seconds
from .served import CLIENT, Served, TimedParams, check_span


def _program(params: IperfParams) -> str:
    return "iperf3" if params["version"] == 3 else "iperf"


class IperfParams(TimedParams):
    """The checked parameters of `iperf`. docs/workloads.md explains each."""

    version: Literal[2, 3]
    streams: int


class Iperf(Served[IperfParams]):
    """Measures TCP bandwidth from the client to a server in the sandbox, with iperf 2 or 3."""

    name = "iperf"
    area = "network"
    packages = ("iperf", "iperf3")
    params = {
        "client": CLIENT,
        "version": Param(lambda value: int(one_of("2", "3")(value)), 3),
        "streams": Param(units.count, 1),
        "time": Param(whole_seconds, 10, least=1),
    }
    headline = "bandwidth"
    programs = ("iperf*",)

    def seconds(self, params: IperfParams) -> float:
        return float(params["time"])

    def server(self, params: IperfParams, address: str) -> Sequence[str]:
        return [_program(params), "--server", "--bind", address, "--port", str(PORT)]

    def load(self, params: IperfParams, address: str) -> Sequence[str]:
        argv = [_program(params), "--client", address, "--port", str(PORT)]
        argv += ["--time", str(params["time"]), "--parallel", str(params["streams"])]
        # iperf 2 would round to three digits.
        return argv + (["--json", "-i", "0"] if params["version"] == 3 else ["--format", "k"])

    def read(self, text: str, params: IperfParams) -> Metrics:
        span, metrics = (iperf3.totals if params["version"] == 3 else iperf.totals)(text)
        check_span(_program(params), span, params)
        return metrics
