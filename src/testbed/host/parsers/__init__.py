"""Tools' output as metrics. Output that is no valid result raises InvalidResult."""

from __future__ import annotations

from typing import Callable

from . import ab, bonnie, fio, iperf, iperf3, netperf, redis, sysbench
from .metrics import Metrics

# By the program's name.
PARSERS: dict[str, Callable[[str], Metrics]] = {
    "ab": ab.parse,
    "bonnie++": bonnie.parse,
    "fio": fio.parse,
    "iperf": iperf.parse,
    "iperf3": iperf3.parse,
    "netperf": netperf.parse,
    "redis-benchmark": redis.parse,
    "sysbench": sysbench.parse,
}
