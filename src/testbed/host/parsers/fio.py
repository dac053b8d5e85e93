"""Parses the JSON output of fio 2 and 3."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping

from ..common.errors import InvalidResult
from ..model import Metrics
from . import documents, fio_jobs
from .fio_json import DIRECTIONS, Direction, JobFigures, Latency
from .metrics import prefixed, rate, seconds


@dataclass(frozen=True)
class Transfer:
    """The result of one fio job in one direction: read, write, trim, or mixed for their sum."""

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
    with documents.reading_all(text, "fio", "run it with --output-format=json") as reports:
        found = [transfer for job in fio_jobs.final(reports) for transfer in _job(*job)]
    if not found:
        raise InvalidResult("fio ran no job")
    return found


def _job(name: str, job: JobFigures) -> list[Transfer]:
    if job["error"]:
        raise InvalidResult(f"fio job {name!r} ended with error {job['error']}")
    directions = [each for each in DIRECTIONS if each in job and job[each].get("io_bytes")]
    if not directions:
        raise InvalidResult(f"fio job {name!r} moved no data")
    found = [_transfer(name, job, direction) for direction in directions]
    # A write's latency ends before its fsync begins, and fio times that apart.
    syncs = _latencies("sync_latency", job.get("sync", {}).get("lat_ns", {}), 1e9)
    for transfer in found:
        if transfer.direction in ("write", "mixed"):
            transfer.metrics.update(syncs)
    return found


def _latencies(prefix: str, latency: Latency, scale: float) -> Metrics:
    percentiles = latency.get("percentile", {})
    values = {
        "mean": latency.get("mean"),
        "p50": percentiles.get("50.000000"),
        "p99": percentiles.get("99.000000"),
    }
    # fio prints 0 for a latency that it did not measure.
    return {f"{prefix}_{name}": seconds(value / scale) for name, value in values.items() if value}


def _transfer(name: str, job: JobFigures, direction: Direction) -> Transfer:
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
    return Transfer(name, direction, size, runtime, metrics, job.get("iodepth_level", {}))


def parse(text: str) -> Metrics:
    """Return the bandwidth, IOPS and latencies from fio's output.

    With several jobs or directions, each metric is named JOB.DIRECTION.METRIC. Jobs that share a
    name are JOB#1, JOB#2 and so on.
    """
    reports = [(f"{each.job}.{each.direction}", each.metrics) for each in transfers(text)]
    return prefixed(reports, "give fio's jobs names without #")
