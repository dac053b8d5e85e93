"""Parses the reports of sysbench's cpu, memory and fileio tests, in versions 0.4 and 1."""

from __future__ import annotations

import re
from typing import Mapping, NamedTuple

from ..common.errors import InvalidResult
from ..model import Metrics
from .metrics import NUMBER, agree, only, rate, seconds

_MIB = 1 << 20
# The rates and the total time come from two timers. A busy host stops them up to this many
# seconds apart.
_APART = 0.03
# Version 0.4 writes M, MB and Mb, and means MiB by each.
_SIZE = rf"({NUMBER}) ?([KMGT]?)(?:iB|B|b)?"


class Report(NamedTuple):
    """The result of one sysbench run: the test's name, its events, its seconds and its metrics."""

    test: str
    events: int
    elapsed: float
    # Its `time` is that of the whole report, whether the work was fixed or not.
    metrics: Metrics


def _line(pattern: str, text: str, what: str) -> re.Match[str]:
    return only(pattern, text, "sysbench", what)


def _bytes(amount: str, prefix: str) -> float:
    return float(amount) * (1 << 10 * " KMGT".index(prefix or " "))


def _cpu(text: str, events: int, elapsed: float) -> Metrics:
    old = "Maximum prime number" in text
    own = None if old else _line(r"events per second:\s+(\d+\.\d+)", text, "rate")
    speed = float(own[1]) if own else events / elapsed
    agree("sysbench's rate", speed, events / elapsed, 0.005 + speed * _APART / elapsed)
    return {"rate": rate(speed), "time": seconds(elapsed)}


def _memory(text: str, events: int, elapsed: float) -> Metrics:
    block = _bytes(*_line(rf"(?:Memory )?block size: {_SIZE}", text, "block size").groups())
    asked = _bytes(*_line(rf"(?:Memory transfer|total) size: {_SIZE}", text, "size").groups())
    done = r"(?:Total operations|Operations performed): \d+ \( *(\d+\.\d+) (?:per second|ops/sec)\)"
    speed = float(_line(done, text, "operations")[1])
    transfer = _line(rf"({NUMBER}) Mi?B transferred \(({NUMBER}) Mi?B/sec\)", text, "bandwidth")
    moved, bandwidth = (float(group) * _MIB for group in transfer.groups())
    agree("sysbench's rate", speed, events / elapsed, 0.005 + speed * _APART / elapsed)
    slack = 0.005 * _MIB * (1 + 1 / elapsed) + bandwidth * _APART / elapsed
    agree("sysbench's bandwidth", bandwidth, moved / elapsed, slack)
    # Each thread's share is rounded down to whole blocks. If less than that was moved, a time
    # limit ended the test, and its time is no result.
    threads = int(_line(r"Number of threads: (\d+)", text, "threads")[1])
    whole = asked and moved >= asked - threads * block - 0.005 * _MIB
    metrics = {"bandwidth": rate(bandwidth, "B/s"), "rate": rate(speed)}
    if whole:
        metrics["time"] = seconds(elapsed)
    return {**metrics, **_latencies(text)}


def _fileio(text: str, events: int, elapsed: float) -> Metrics:
    block = _bytes(*_line(rf"Block size {_SIZE}", text, "block size").groups())
    if "Operations performed:" in text:
        counts = r"Operations performed: +(\d+) \w+, (\d+) \w+, (\d+) Other = (\d+) Total"
        *operations, total = map(int, _line(counts, text, "operations").groups())
        agree("sysbench's total", total, sum(operations))
        reads, writes, fsyncs = (count / elapsed for count in operations)
        sizes = _line(rf"Read {_SIZE} +Written {_SIZE} +Total .*\)", text, "bytes").groups()
        read, written = _bytes(*sizes[:2]) / elapsed, _bytes(*sizes[2:]) / elapsed
    else:
        labels = ("reads/s", "writes/s", "fsyncs/s", "read, MiB/s", "written, MiB/s")
        figures = (float(_line(rf"{label}:\s+(\d+\.\d\d)", text, label)[1]) for label in labels)
        reads, writes, fsyncs, read, written = figures
        read, written = read * _MIB, written * _MIB
    rates = {"reads": reads, "writes": writes, "fsyncs": fsyncs}
    return {**_transfers(rates, read, written, block), "time": seconds(elapsed), **_latencies(text)}


def _transfers(rates: Mapping[str, float], read: float, written: float, block: float) -> Metrics:
    reads, writes = rates["reads"], rates["writes"]
    agree("sysbench's read bandwidth", read, reads * block, 0.005 * (_MIB + block))
    agree("sysbench's write bandwidth", written, writes * block, 0.005 * (_MIB + block))
    # MiB/s with two decimals is too coarse for a slow memory card.
    if read + written < _MIB:
        read, written = reads * block, writes * block
    both = {"read_bandwidth": read, "write_bandwidth": written} if read and written else {}
    return {
        **{name: rate(v, "B/s") for name, v in {"bandwidth": read + written, **both}.items()},
        **{name: rate(value) for name, value in rates.items() if value},
    }


def _latencies(text: str) -> Metrics:
    """Return the latencies of at least 0.1 ms. sysbench prints smaller ones too coarsely."""
    found = re.findall(r"^\s*(min|avg|max):\s+(\d+\.\d\d)(?:ms)?[ \t]*$", text, re.M)
    return {
        f"latency_{name.replace('avg', 'mean')}": seconds(float(value) / 1000)
        for name, value in found
        if float(value) >= 0.1
    }


_TESTS = {
    "cpu": (r"Prime numbers limit|Maximum prime number", _cpu),
    "memory": (r"memory (operations )?speed test", _memory),
    "fileio": (r"total file size", _fileio),
}


def _check(text: str) -> None:
    fatal = re.search(r"^FATAL.*", text, re.M)
    if fatal:
        raise InvalidResult(f"sysbench failed: {fatal[0].strip()}")


def report(text: str) -> Report:
    """Parse the output of one sysbench run, and check that its figures agree with each other."""
    _check(text)
    elapsed = float(_line(r"(?:total time|time elapsed):\s+(\d+\.\d+)s", text, "total time")[1])
    events = int(_line(r"total number of events:\s+(\d+)", text, "number of events")[1])
    _line(r"execution time \(avg/stddev\):.*", text, "last line")
    test = next((name for name, (sign, _) in _TESTS.items() if re.search(sign, text)), None)
    if test is None:
        raise InvalidResult(f"of sysbench's tests, only {', '.join(_TESTS)} can be read")
    if not events or not elapsed:
        raise InvalidResult("sysbench did no work")
    return Report(test, events, elapsed, _TESTS[test][1](text, events, elapsed))


def _newest_fileio(text: str) -> Metrics:
    """Parse a fileio report of sysbench 1.1 or later, which may lack the time and the events."""
    _check(text)
    _line(r"sum:\s+\d+\.\d\d", text, "last line")
    block = _bytes(*_line(rf"Block size {_SIZE}", text, "block size").groups())
    rates = {"fsyncs": float(_line(r"fsync: +IOPS=(\d+\.\d\d)", text, "fsyncs")[1])}
    moved = []
    for name in ("read", "write"):
        line = _line(rf"{name}: +IOPS=(\d+\.\d\d) (\d+\.\d\d) MiB/s .*", text, f"{name}s")
        rates[f"{name}s"] = float(line[1])
        moved.append(float(line[2]) * _MIB)
    return {**_transfers(rates, moved[0], moved[1], block), **_latencies(text)}


def parse(text: str) -> Metrics:
    """Return the metrics from the output of sysbench's cpu, memory or fileio test."""
    return _newest_fileio(text) if "IOPS=" in text else report(text).metrics
