"""The `netperf` workload: network bandwidth and latency."""

from __future__ import annotations

from typing import Literal, Sequence

from ..common import units
from ..common.errors import InvalidResult
from ..linux.network import DATA_PORT, PORT
from ..model import Metrics
from ..parsers import netperf
from .base import Param, one_of, whole_seconds
from .served import CLIENT, Served, TimedParams, check_span

_TESTS = one_of("TCP_STREAM", "UDP_STREAM", "TCP_RR", "UDP_RR")
_ALWAYS = "THROUGHPUT,THROUGHPUT_UNITS,ELAPSED_TIME,PROTOCOL"
# 1472 bytes are the most that UDP carries in one Ethernet frame.
_SIZES = {"TCP_STREAM": "16k", "UDP_STREAM": "1472", "TCP_RR": "1", "UDP_RR": "1"}


class NetperfParams(TimedParams):
    """The checked parameters of `netperf`. docs/workloads.md explains each."""

    test: Literal["TCP_STREAM", "UDP_STREAM", "TCP_RR", "UDP_RR"]
    size: str


class Netperf(Served[NetperfParams]):
    """Runs one of netperf's stream or request/response tests, over TCP or UDP."""

    name = "netperf"
    area = "network"
    packages = ("netperf",)
    params = {
        "client": CLIENT,
        "test": Param(lambda value: _TESTS(str(value).upper().replace("-", "_")), "TCP_STREAM"),
        "size": Param(units.size),
        "time": Param(whole_seconds, 10, least=1),
    }
    headline = "bandwidth"
    programs = ("netperf", "netserver")

    def complete(self, params: NetperfParams) -> NetperfParams:
        size = params.get("size", _SIZES[params["test"]])
        if "UDP" in params["test"] and units.size_bytes(size) > 65507:
            raise ValueError("a UDP datagram holds 65507 bytes at most; lower size")
        return {**params, "size": size}

    def lead(self, params: NetperfParams) -> str:
        return "rate" if str(params.get("test")).endswith("RR") else self.headline

    def seconds(self, params: NetperfParams) -> float:
        return float(params["time"])

    def server(self, params: NetperfParams, address: str) -> Sequence[str]:
        return ["netserver", "-D", "-4", "-N", "-L", address, "-p", str(PORT)]

    def load(self, params: NetperfParams, address: str) -> Sequence[str]:
        argv = ["netperf", "-4", "-H", address, "-p", str(PORT), "-t", params["test"]]
        argv += ["-l", str(params["time"])]
        size = units.size_bytes(params["size"])
        # Without -R, UDP is not routed.
        common = ["-P", f",{DATA_PORT}", "-R", "1"]
        if params["test"].endswith("RR"):
            latencies = "MEAN_LATENCY,P50_LATENCY,P99_LATENCY,MAX_LATENCY"
            return [
                *argv,
                "-j",
                "--",
                *common,
                "-r",
                f"{size},{size}",
                "-k",
                f"{_ALWAYS},{latencies}",
            ]
        return [*argv, "--", *common, "-m", str(size), "-k", f"{_ALWAYS},REMOTE_RECV_THROUGHPUT"]

    def read(self, text: str, params: NetperfParams) -> Metrics:
        span, metrics = netperf.totals(text)
        check_span("netperf", span, params)
        # After one lost datagram, netperf waits idle until its time is up.
        if params.get("test") == "UDP_RR" and "latency_mean" in metrics:
            busy = metrics["rate"]["value"] * metrics["latency_mean"]["value"]
            if busy < 0.8:
                raise InvalidResult(f"netperf lost a datagram after {busy:.0%} of its time")
        return metrics
