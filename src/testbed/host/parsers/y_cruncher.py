"""What y-cruncher prints, in colour, for a computation and for its I/O test."""

from __future__ import annotations

import re

from ..common.errors import InvalidResult
from .metrics import NUMBER, Metrics, metric, only, rate, seconds

_TRANSFERS = {
    "write": "Sequential Write",
    "read": "Sequential Read",
    "strided_write": "Threshold Strided Write",
    "strided_read": "Threshold Strided Read",
    "streaming": r"(?:VST Streaming - )?Disk I/O",
}


def _plain(text: str) -> str:
    text = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text).replace("\r", "\n")
    error = re.search(r"^.*(?:Exception Encountered|Spot Check: +Fail).*$", text, re.M)
    if error:
        raise InvalidResult(f"y-cruncher failed: {error[0].strip():.200}")
    return text


def computation(text: str) -> Metrics:
    def figure(label: str, unit: str) -> float:
        return float(only(rf"{label}: +({NUMBER}) {unit}.*", _plain(text), "y-cruncher", label)[1])

    return {
        "time": seconds(figure("Total Computation Time", "seconds")),
        "efficiency": metric(figure("Multi-core Efficiency", "%"), "%", "higher"),
    }


def transfers(text: str) -> Metrics:
    metrics = {}
    for name, label in _TRANSFERS.items():
        # It redraws a line as the test goes on.
        found = re.findall(rf"^ *{label} *: +({NUMBER}) ([KMG])i?B/s", _plain(text), re.M)
        if not found:
            raise InvalidResult(f"y-cruncher's output has no figure for {name}")
        amount, prefix = found[-1]
        metrics[name] = rate(float(amount) * (1 << 10 * " KMG".index(prefix)), "B/s")
    return metrics
