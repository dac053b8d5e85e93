"""iperf3's JSON. The rate is the receiver's: the sender counts what is still in its buffers."""

from __future__ import annotations

import re

from ..common.errors import InvalidResult
from . import documents
from .metrics import Metrics, agree, metric, rate, seconds


def totals(text: str) -> tuple[float, Metrics]:
    """The test's seconds, and its metrics."""
    # Some releases print C's spelling for a figure that they lack.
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
        return span, {
            "bandwidth": rate(speed * (1 - loss / 100 * from_sender), "bit/s"),
            "loss": metric(loss, "%", "lower", zero=True),
            **({"jitter": seconds(jitter / 1000)} if jitter else {}),
        }


def parse(text: str) -> Metrics:
    return totals(text)[1]
