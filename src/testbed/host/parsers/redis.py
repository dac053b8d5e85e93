"""Parses redis-benchmark's CSV: two columns without a header, or since 6.2 more with one."""

from __future__ import annotations

import re

from ..common.errors import InvalidResult
from ..model import Metrics
from .metrics import NUMBER, number, prefixed, rate, seconds

_LATENCIES = {"avg": "mean", "p50": "p50", "p99": "p99", "max": "max"}
_HEADER = '"test","rps"'


def _lines(text: str) -> list[str]:
    """Return the CSV's lines. One whose command has line breaks, as a script may, is joined."""
    found: list[str] = []
    is_open = False
    for line in text.splitlines(keepends=True):
        if is_open and not line.startswith(_HEADER):
            found[-1] += line
        elif line.lstrip().startswith('"'):
            found.append(line.lstrip())
        else:
            continue
        is_open = not line.startswith(_HEADER) and not re.search(r'","(?:\d|inf|-?nan)', line)
    return found


def _cells(line: str, count: int) -> list[str]:
    """Split a line from the right, since the quotes and commas of a command are not escaped."""
    cells = line.strip()[1:-1].rsplit('","', count - 1)
    # With such a command, a line that is cut off after a figure would have enough cells too.
    may_be_cut = '","' in cells[0] and not line.endswith("\n")
    if len(cells) == 1 or not line.strip().endswith('"') or may_be_cut:
        raise InvalidResult(f"redis-benchmark's line {line.strip()!r:.80} is cut off or damaged")
    if len(cells) < count or re.search(rf'","{NUMBER}$', cells[0]):
        raise InvalidResult(f"redis-benchmark's line for {cells[0]!r:.40} does not fit its header")
    return [" ".join(cells[0].split()), *cells[1:]]


def results(text: str) -> list[tuple[str, Metrics]]:
    """Return the lower-case name and the metrics of each test in redis-benchmark's output."""
    # A server that refuses the CONFIG command is measured all the same.
    error = re.search(r"^(?:Error|ERROR|Could not connect)(?!.*(?i:config)).*", text, re.M)
    if error:
        raise InvalidResult(f"redis-benchmark failed: {error[0].strip():.200}")
    lines = _lines(text)
    header = ["test", "rps"]
    if lines and lines[0].startswith(_HEADER):
        header = lines.pop(0).strip()[1:-1].split('","')
    if any(line.startswith(_HEADER) for line in lines):
        raise InvalidResult("there are several redis-benchmark reports; keep one per file")
    if not lines and "requests per second" in text:
        raise InvalidResult("redis-benchmark's text report is not read; run it with --csv")
    if not lines:
        raise InvalidResult("redis-benchmark's output has no result; run it with --csv")
    found = []
    for row in (_cells(line, len(header)) for line in lines):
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
