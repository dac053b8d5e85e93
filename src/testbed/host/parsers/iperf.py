"""Parses the text output of an iperf 2 client or server, with one stream or many."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..common.errors import InvalidResult
from ..model import Metrics
from .metrics import NUMBER, agree, metric, rate, seconds

_ROW = re.compile(
    rf"^\[ *\*?(\d+|SUM)(?:-\d+)?\] +({NUMBER}) *- *({NUMBER}) sec +({NUMBER}) ([KMGT]?)Bytes +"
    rf"({NUMBER}) ([KMGT]?)(bits|Bytes)/sec(.*)$",
    re.M | re.ASCII,
)
_RECEIVED = re.compile(rf" +({NUMBER}) ms +(\d+)/ *(\d+) \([\d.e+-]+%\)", re.ASCII)
_ERROR = re.compile(r"^.*(?:(?:connect|write|read) failed|did not receive ack).*$", re.M)


class Row(NamedTuple):
    """One line of iperf's table: a stream's bandwidth over an interval, or the streams' sum."""

    stream: str
    start: float
    end: float
    bits_per_second: float
    rest: str


def _row(match: re.Match[str]) -> Row:
    stream, start, end, amount, prefix, speed, speed_prefix, unit, rest = match.groups()
    power, speed_power = (" KMGT".index(letter or " ") for letter in (prefix, speed_prefix))
    # Bytes come in powers of 1024, and bits in powers of 1000.
    scale, size_scale = (1000 if unit == "bits" else 1024) ** speed_power, 8 * 1024**power
    scale *= 1 if unit == "bits" else 8
    row = Row(stream, float(start), float(end), float(speed) * scale, rest)
    span = row.end - row.start
    if not row.start and span > 0:
        slack = _half_digit(speed) * scale + _half_digit(amount) * size_scale / span
        slack += row.bits_per_second * _half_digit(end) / span
        agree("iperf's bandwidth", row.bits_per_second, float(amount) * size_scale / span, slack)
    return row


def _half_digit(figure: str) -> float:
    """Return the largest rounding error of a printed number."""
    return 0.5 * 10.0 ** -len(figure.partition(".")[2])


def totals(text: str) -> tuple[float, Metrics]:
    """Return the duration in seconds and the metrics of the one test in iperf's output."""
    error = _ERROR.search(text)
    if error:
        raise InvalidResult(f"iperf failed: {error[0].strip():.200}")
    if "connected to" in text or '"start":' in text:
        raise InvalidResult("this is iperf3's output; run that with --json, and parse it as iperf3")
    roles = re.findall(r"^(?:Client connecting to .*,|Server listening on) (TCP|UDP) ", text, re.M)
    streams = re.findall(r"^\[ *\*?(\d+)\] local .* connected with ", text, re.M)
    if len(roles) > 1 or len(set(streams)) < len(streams):
        raise InvalidResult("there are several iperf tests, or both directions; keep one per file")
    if not roles or not streams:
        raise InvalidResult("iperf's output names no connection: it is cut off, or is not a report")
    # After any intervals, a stream's last row spans the test. For UDP it is the receiver's.
    rows = [_row(match) for match in _ROW.finditer(text)]
    last = {row.stream: row for row in rows}
    if {*last} - {"SUM"} != {*streams} or any(row.start for row in last.values()):
        raise InvalidResult("iperf's output lacks a stream's total: it is cut off")
    each, span = [last[stream] for stream in streams], max(row.end for row in rows)
    if min(row.end for row in each) < 0.5 * span:
        raise InvalidResult("iperf's streams did not run side by side; keep one test per file")
    total = sum(row.bits_per_second for row in each)
    if roles == ["UDP"]:
        return span, {"bandwidth": rate(total, "bit/s"), **_datagrams(each)}
    if len(streams) > 1:
        if "SUM" not in last:
            raise InvalidResult("iperf's output lacks the streams' sum: it is cut off")
        # The sum is of the bytes, over the time of the stream that ended last.
        bits = sum(row.bits_per_second * row.end for row in each)
        agree("iperf's sum", last["SUM"].bits_per_second, bits / span)
        total = last["SUM"].bits_per_second
    return span, {"bandwidth": rate(total, "bit/s")}


def _datagrams(rows: list[Row]) -> Metrics:
    reports = [match for row in rows for match in [_RECEIVED.match(row.rest)] if match]
    sent = sum(int(report[3]) for report in reports)
    if len(reports) < len(rows) or not sent:
        raise InvalidResult("iperf's output lacks the server's report, so nothing may have arrived")
    jitter = max(float(report[1]) for report in reports) / 1000
    loss = 100 * sum(int(report[2]) for report in reports) / sent
    metrics = {"loss": metric(loss, "%", "lower", zero=True)}
    if jitter:
        metrics["jitter"] = seconds(jitter)
    return metrics


def parse(text: str) -> Metrics:
    """Return the bandwidth from iperf's output, and for UDP the loss and the jitter.

    With -i, output that is cut off after its first interval looks like a whole test, so output that
    may be such is rejected.
    """
    span, metrics = totals(text)
    rows = list(_ROW.finditer(text))
    # With enough digits, a whole test ends a moment late, and an interval at a round time.
    ends_round = span <= 1 or all(row[3].endswith("000") for row in rows)
    if ends_round and len({row[3] for row in rows}) == 1 and "loss" not in metrics:
        raise InvalidResult("iperf's output may be only its first interval; run it for longer")
    return metrics
