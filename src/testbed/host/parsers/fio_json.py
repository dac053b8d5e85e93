"""The parts of fio's JSON that are read. Which keys there are depends on version and options."""

from __future__ import annotations

from typing import Dict, List, Literal, TypedDict

# `mixed` is the sum of the others, from unified_rw_reporting.
Direction = Literal["read", "write", "trim", "mixed"]
DIRECTIONS: tuple[Direction, ...] = ("read", "write", "trim", "mixed")


class Latency(TypedDict, total=False):
    """The distribution of one kind of latency."""

    mean: float
    percentile: dict[str, float]


class Moved(TypedDict, total=False):
    """What a job moved in one direction. `runtime` is in milliseconds."""

    io_bytes: int
    io_kbytes: int
    bw: float
    bw_bytes: int
    iops: float
    runtime: int
    clat: Latency
    clat_ns: Latency


# One job, or one group with --group_reporting. Only a client's report names a server.
JobFigures = TypedDict(
    "JobFigures",
    {
        "jobname": str,
        "job options": Dict[str, str],
        "groupid": int,
        "error": int,
        # In seconds: the time left, and the age of the fio process, rounded up.
        "eta": int,
        "elapsed": int,
        "hostname": str,
        "port": int,
        "read": Moved,
        "write": Moved,
        "trim": Moved,
        "mixed": Moved,
        "sync": Dict[str, Latency],
        "iodepth_level": Dict[str, float],
    },
    total=False,
)

# One report. A client's has `client_stats` in place of `jobs`.
Document = TypedDict(
    "Document",
    {
        "timestamp_ms": int,
        "global options": Dict[str, str],
        "jobs": List[JobFigures],
        "client_stats": List[JobFigures],
    },
    total=False,
)
