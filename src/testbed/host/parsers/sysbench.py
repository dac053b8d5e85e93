"""The report of sysbench's cpu test, versions 0.4 and 1."""

from __future__ import annotations

import re

from ..errors import InvalidResult
from .metrics import Metrics, rate, seconds


def _only(pattern: str, text: str, what: str) -> str:
    found: list[str] = re.findall(pattern, text, re.M)
    if len(found) > 1:
        raise InvalidResult("there are several sysbench reports; keep one per file")
    if not found:
        raise InvalidResult(f"sysbench's output has no {what}: it is cut off, or is no report")
    return found[0]


def totals(text: str) -> tuple[int, float]:
    """The number of events, and the seconds that they took."""
    fatal = re.search(r"^FATAL.*", text, re.M)
    if fatal:
        raise InvalidResult(f"sysbench failed: {fatal[0].strip()}")
    elapsed = float(_only(r"^\s*total time:\s+(\d+\.\d+)s\s*$", text, "total time"))
    events = int(_only(r"^\s*total number of events:\s+(\d+)\s*$", text, "number of events"))
    _only(r"^\s*(execution time) \(avg/stddev\):", text, "last line")
    if not re.search(r"Prime numbers limit|Maximum prime number", text):
        raise InvalidResult("only the report of sysbench's cpu test can be read")
    if not events or not elapsed:
        raise InvalidResult("sysbench did no work")
    return events, elapsed


def parse(text: str) -> Metrics:
    events, elapsed = totals(text)
    own = re.search(r"^\s*events per second:\s+(\d+\.\d+)\s*$", text, re.M)
    speed = float(own[1]) if own else events / elapsed
    if abs(speed * elapsed - events) > 0.05 * events:
        raise InvalidResult(f"sysbench's {speed}/s is not its {events} events over {elapsed} s")
    return {"rate": rate(speed), "time": seconds(elapsed)}
