"""Parses the JSON output of iperf3.

The bandwidth is the receiver's, since the sender also counts what is still in its buffers.
"""

from __future__ import annotations

import re

from ..common.errors import InvalidResult
from ..model import Metrics
from . import documents
from .metrics import agree, metric, rate, seconds


def totals(text: str) -> tuple[float, Metrics]:
    """Return the duration in seconds and the metrics of the test in iperf3's output."""
    # Some releases print nan or inf, which are not JSON, for a figure that they lack.
    text = re.sub(r'(?<=":)\s*-?(?:nan|inf)\b', "null", text)
    with documents.reading(text, "iperf3", "run it with --json") as document:
        # With --json, iperf3 fails with the exit status 0.
        if "error" in document:
            raise InvalidResult(f"iperf3 failed: {document['error']!s:.200}")
        test, end = document["start"]["test_start"], document["end"]
        if "sum_received_bidir_reverse" in end or test.get("bidir"):
            raise InvalidResult("iperf3 ran in both directions; run one at a time")
        udp = test["protocol"] == "UDP"
        # For UDP, older releases give only what was sent, and the share of it that was lost.
        from_sender = udp and "sum_received" not in end
        total = end["sum" if from_sender else "sum_received"]
        speed, span = total["bits_per_second"], total["seconds"]
        agree("iperf3's bandwidth", speed, 8 * total["bytes"] / span)
        if span < 0.9 * test["duration"] and not (test.get("bytes") or test.get("blocks")):
            raise InvalidResult(f"iperf3 ran for {span} of {test['duration']} s")
        if not udp:
            return span, {"bandwidth": rate(speed, "bit/s")}
        loss, jitter = total["lost_percent"], total["jitter_ms"]
        if from_sender:
            speed *= 1 - loss / 100
        metrics = {"bandwidth": rate(speed, "bit/s"), "loss": metric(loss, "%", "lower", zero=True)}
        if jitter:
            metrics["jitter"] = seconds(jitter / 1000)
        return span, metrics


def parse(text: str) -> Metrics:
    """Return the bandwidth from iperf3's output, and for UDP the loss and the jitter."""
    return totals(text)[1]
