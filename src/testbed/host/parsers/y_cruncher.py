"""Parses y-cruncher's coloured output, for a computation and for its I/O test."""

from __future__ import annotations

import re

from ..common.errors import InvalidResult
from ..model import Metrics
from .metrics import NUMBER, metric, only, rate, seconds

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
    """Return the time and the multi-core efficiency of a computation."""

    def figure(label: str, unit: str) -> float:
        return float(only(rf"{label}: +({NUMBER}) {unit}.*", _plain(text), "y-cruncher", label)[1])

    return {
        "time": seconds(figure("Total Computation Time", "seconds")),
        "efficiency": metric(figure("Multi-core Efficiency", "%"), "%", "higher"),
    }


def transfers(text: str) -> Metrics:
    """Return the read and write bandwidths of the I/O test."""
    metrics = {}
    for name, label in _TRANSFERS.items():
        # It redraws a line as the test goes on.
        found = re.findall(rf"^ *{label} *: +({NUMBER}) ([KMG])i?B/s", _plain(text), re.M)
        if not found:
            raise InvalidResult(f"y-cruncher's output has no figure for {name}")
        amount, prefix = found[-1]
        metrics[name] = rate(float(amount) * (1 << 10 * " KMG".index(prefix)), "B/s")
    return metrics
