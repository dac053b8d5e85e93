"""Parsers that turn the output of benchmark tools into metrics.

Each raises InvalidResult for output that is damaged, cut off or reports a failure.
"""

from __future__ import annotations

from typing import Callable

from ..model import Metrics
from . import ab, bonnie, fio, iperf, iperf3, netperf, redis, sysbench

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
