"""The parts of iperf3's JSON that are read. Which keys there are depends on version and test."""

from __future__ import annotations

from typing import TypedDict


class Options(TypedDict, total=False):
    """How the test was asked for. `bytes` or `blocks` replace `duration` unless they are 0."""

    protocol: str
    duration: int
    bytes: int
    blocks: int
    blksize: int
    omit: int
    reverse: int
    bidir: int


class Start(TypedDict, total=False):
    """What is known when a test starts. Only a server has `accepted_connection`."""

    test_start: Options
    accepted_connection: object


class Total(TypedDict, total=False):
    """One side's figures for all streams. The last four are for UDP."""

    seconds: float
    bytes: int
    bits_per_second: float
    packets: int
    lost_packets: int
    lost_percent: float
    jitter_ms: float


class Report(TypedDict, total=False):
    """One test, as --json prints it. `end` has `sum_sent`, `sum_received` or `sum`."""

    start: Start
    end: dict[str, Total]
    error: str
