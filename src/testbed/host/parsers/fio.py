"""Parses the JSON output of fio 2 and 3."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Mapping

from ..common.errors import InvalidResult
from ..model import Metrics
from . import documents
from .metrics import prefixed, rate, seconds


@dataclass(frozen=True)
class Transfer:
    """The result of one fio job in one direction: read, write or trim."""

    job: str
    direction: str
    # In bytes and in seconds.
    size: int
    runtime: float
    metrics: Metrics
    # The percent of requests that were made at each queue depth.
    depths: Mapping[str, float]


def transfers(text: str) -> list[Transfer]:
    """Return the result of each job and direction in fio's output."""
    # A killed fio still prints whole JSON with `error: 0`; only this note gives it away.
    if "terminating on signal" in text:
        raise InvalidResult("fio was interrupted by a signal")
    with documents.reading(text, "fio", "run it with --output-format=json") as document:
        found = [transfer for job in document["jobs"] for transfer in _job(job)]
    if not found:
        raise InvalidResult("fio ran no job")
    return found


def _job(job: Mapping[str, Any]) -> list[Transfer]:
    if job["error"]:
        raise InvalidResult(f"fio job {job['jobname']!r} ended with error {job['error']}")
    directions = [name for name in ("read", "write", "trim") if job.get(name, {}).get("io_bytes")]
    if not directions:
        raise InvalidResult(f"fio job {job['jobname']!r} moved no data")
    found = [_transfer(job, name) for name in directions]
    # A write's latency ends before its fsync begins, and fio times that apart.
    syncs = _latencies("sync_latency", job.get("sync", {}).get("lat_ns", {}), 1e9)
    for transfer in found:
        if transfer.direction == "write":
            transfer.metrics.update(syncs)
    return found


def _latencies(prefix: str, latency: Mapping[str, Any], scale: float) -> Metrics:
    percentiles = latency.get("percentile", {})
    values = {
        "mean": latency.get("mean"),
        "p50": percentiles.get("50.000000"),
        "p99": percentiles.get("99.000000"),
    }
    # fio prints 0 for a latency that it did not measure.
    return {f"{prefix}_{name}": seconds(value / scale) for name, value in values.items() if value}


def _transfer(job: Mapping[str, Any], direction: str) -> Transfer:
    part = job[direction]
    # Until `io_kbytes` appeared, `io_bytes` counted KiB; until `clat_ns`, latency was in us.
    size = part["io_bytes"] * (1 if "io_kbytes" in part else 1024)
    bandwidth = part["bw_bytes"] if "bw_bytes" in part else part["bw"] * 1024
    latency, scale = (part["clat_ns"], 1e9) if "clat_ns" in part else (part["clat"], 1e6)
    runtime = part["runtime"] / 1000
    if abs(size / runtime - bandwidth) > 0.01 * bandwidth + 1024:
        raise InvalidResult(f"fio's {bandwidth} B/s is not its {size} B over its {runtime} s")
    metrics = {"bandwidth": rate(bandwidth, "B/s"), "iops": rate(part["iops"])}
    metrics.update(_latencies("latency", latency, scale))
    return Transfer(job["jobname"], direction, size, runtime, metrics, job.get("iodepth_level", {}))


def parse(text: str) -> Metrics:
    """Return the bandwidth, IOPS and latencies from fio's output.

    With several jobs or directions, each metric is named JOB.DIRECTION.METRIC.
    """
    reports = [(f"{each.job}.{each.direction}", each.metrics) for each in transfers(text)]
    return prefixed(reports, "run fio with --group_reporting")
