"""Parses the output of iperf3 with --json or --json-stream.

The bandwidth is the receiver's, since the sender also counts what is still in its buffers.
"""

from __future__ import annotations

import re
from typing import Mapping, Sequence, cast

from ..common.errors import InvalidResult
from ..model import Metrics
from . import documents
from .iperf3_json import Options, Report, Total
from .metrics import agree, metric, rate, seconds

# So many percent of the bytes may be missing without counting as lost, since they were on their
# way when the test ended.
_UNDER_WAY = 5


def totals(text: str) -> tuple[float, Metrics]:
    """Return the duration in seconds and the metrics of the test in iperf3's output."""
    # Some releases print nan or inf, which are not JSON, for a figure that they lack.
    text = re.sub(r'(?<=":)\s*-?(?:nan|inf)\b', "null", text)
    with documents.reading_all(text, "iperf3", "run it with --json") as found:
        report = _only_report(found)
        test, end = report["start"]["test_start"], report["end"]
        if "sum_received_bidir_reverse" in end or test.get("bidir"):
            raise InvalidResult("iperf3 ran in both directions; run one at a time")
        udp = test["protocol"] == "UDP"
        # For UDP, older releases give only what was sent, and the share of it that was lost.
        from_sender = udp and "sum_received" not in end
        total = end["sum" if from_sender else "sum_received"]
        if "accepted_connection" in report["start"]:
            _check_server(test, total)
        if from_sender:
            _check_older_udp(test, total)
        speed, span = total["bits_per_second"], total["seconds"]
        agree("iperf3's bandwidth", speed, 8 * total["bytes"] / span)
        if span < 0.9 * test["duration"] and not (test.get("bytes") or test.get("blocks")):
            raise InvalidResult(f"iperf3 ran for {span} of {test['duration']} s")
        if not udp:
            return span, {"bandwidth": rate(speed, "bit/s")}
        if from_sender:
            speed *= 1 - total["lost_percent"] / 100
        loss = total["lost_percent"] if from_sender else _loss(test, end)
        metrics = {"bandwidth": rate(speed, "bit/s")}
        if loss is not None:
            metrics["loss"] = metric(loss, "%", "lower", zero=True)
        if total["jitter_ms"]:
            metrics["jitter"] = seconds(total["jitter_ms"] / 1000)
        return span, metrics


def _only_report(found: Sequence[Mapping[str, object]]) -> Report:
    reports = cast("list[Report]", _from_events(found) if "event" in found[0] else list(found))
    # A server that is stopped after its test adds a report of that.
    if len(reports) > 1 and _is_shutdown(reports[-1]):
        reports.pop()
    if len(reports) > 1:
        raise InvalidResult("there are several iperf3 reports; keep one per file")
    # With --json, iperf3 fails with the exit status 0.
    if "error" in reports[0]:
        raise InvalidResult(f"iperf3 failed: {reports[0]['error']!s:.200}")
    if "event" in found[0] and "end" not in reports[0]:
        raise InvalidResult("iperf3's --json-stream has no end event: it is cut off")
    return reports[0]


def _is_shutdown(report: Report) -> bool:
    started = "test_start" in report.get("start", {})
    return not started and "the server has terminated" in report.get("error", "")


def _from_events(events: Sequence[Mapping[str, object]]) -> list[dict[str, object]]:
    """Put the lines of --json-stream together, into the reports that --json would have printed."""
    reports: list[dict[str, object]] = [{}]
    for event in events:
        current = reports[-1]
        if "event" not in event:
            # --json-stream-full-output repeats the test as one document.
            if "end" not in current or event.get("end") != current["end"]:
                reports.append(dict(event))
        elif "end" in current or (event["event"] == "start" and "start" in current):
            reports.append({str(event["event"]): event["data"]})
        else:
            current[str(event["event"])] = event["data"]
    return reports


def _check_server(test: Options, total: Total) -> None:
    """Raise InvalidResult if a server's report lacks the figures that only its client has."""
    if test.get("reverse"):
        raise InvalidResult(
            "this is the report of the sending server of a test with --reverse, which does not "
            "say what arrived; parse the client's output"
        )
    if not total["bytes"]:
        raise InvalidResult(
            "this iperf3 server's report counts no bytes; parse the client's output"
        )


def _loss(test: Options, end: Mapping[str, Total]) -> float | None:
    """Return the percent of datagrams that were lost, or None if the report's bytes deny it."""
    sent, received = end["sum_sent"], end["sum_received"]
    lost, loss = received["lost_packets"], received["lost_percent"]
    if test.get("omit") and lost:
        # Before 3.14, the sender is told the losses of the omitted seconds too. Since then, it
        # divides by its own datagrams, though the two sides begin to count at different moments.
        if received["bytes"] != (received["packets"] - lost) * test["blksize"]:
            return None
        loss = 100 * lost / received["packets"]
    # A loss is noticed only when a later datagram arrives. A server does not know what was sent.
    missing = 100 * (1 - received["bytes"] / sent["bytes"]) if sent["bytes"] else 0
    return loss if missing - _UNDER_WAY <= loss <= 100 else None


def _check_older_udp(test: Options, total: Total) -> None:
    """Raise InvalidResult if the loss is wrong in a report whose bandwidth follows from it."""
    if test.get("omit") and total["lost_percent"] and not test.get("reverse"):
        raise InvalidResult(
            "this iperf3 counts the losses of the omitted seconds too, so what arrived is unknown; "
            "run it without --omit"
        )


def parse(text: str) -> Metrics:
    """Return the bandwidth from iperf3's output, and for UDP the loss and the jitter."""
    return totals(text)[1]
