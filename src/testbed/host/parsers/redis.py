"""Parses redis-benchmark's CSV: two columns without a header, or since 6.2 more with one."""

from __future__ import annotations

import re

from ..common.errors import InvalidResult
from ..model import Metrics
from .metrics import number, prefixed, rate, seconds

_LATENCIES = {"avg": "mean", "p50": "p50", "p99": "p99", "max": "max"}


def results(text: str) -> list[tuple[str, Metrics]]:
    """Return the lower-case name and the metrics of each test in redis-benchmark's output."""
    # A server that refuses the CONFIG command is measured all the same.
    error = re.search(r"^(?:Error|ERROR|Could not connect)(?!.*(?i:config)).*", text, re.M)
    if error:
        raise InvalidResult(f"redis-benchmark failed: {error[0].strip():.200}")
    rows = []
    for line in (line.strip() for line in text.splitlines() if '"' in line):
        if re.fullmatch(r'"[^"]*"(,"[^"]*")+', line):
            rows.append(line[1:-1].split('","'))
        elif line.startswith('"'):
            raise InvalidResult(f"redis-benchmark's line {line!r:.80} is cut off or damaged")
    header = rows.pop(0) if rows and rows[0][:2] == ["test", "rps"] else ["test", "rps"]
    if not rows:
        raise InvalidResult("redis-benchmark's output has no result; run it with --csv")
    found = []
    for row in rows:
        if len(row) != len(header):
            raise InvalidResult(
                f"redis-benchmark's line for {row[0]!r:.40} does not fit its header"
            )
        figures = {
            key: number(v, f"{key} of {row[0]!r:.40}") for key, v in zip(header[1:], row[1:])
        }
        metrics = {"rate": rate(figures["rps"])}
        for column, name in _LATENCIES.items():
            if figures.get(f"{column}_latency_ms"):
                metrics[f"latency_{name}"] = seconds(figures[f"{column}_latency_ms"] / 1000)
        name = "lpush_for_lrange" if "needed to" in row[0] else row[0].partition(" (")[0].lower()
        found.append((name, metrics))
    return found


def parse(text: str) -> Metrics:
    """Return the request rate and the latencies from redis-benchmark's output.

    With several tests, each metric is named TEST.METRIC.
    """
    return prefixed(results(text), "keep one run of redis-benchmark per file")
