"""Parses the output of an iperf 2 client or server, with one stream or many."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..common.errors import InvalidResult
from ..model import Metrics
from . import iperf_csv
from .iperf_udp import Datagrams, arrival
from .metrics import NUMBER, agree, rate

_ROW = re.compile(
    rf"^\[ *\*?(\d+|SUM)(?:-\d+)?\] +({NUMBER}) *- *({NUMBER}) sec +({NUMBER}) ([KMGT]?)Bytes +"
    rf"({NUMBER}) ([KMGT]?)(bits|Bytes)/sec(.*)$",
    re.M | re.ASCII,
)
_RECEIVED = re.compile(rf" +({NUMBER}) ms +(\d+)/ *(\d+) \([\d.e+-]+%\)", re.ASCII)
_ERROR = re.compile(r"^.*(?:(?:connect|write|read) failed|did not receive ack).*$", re.M)
_CONNECTION = re.compile(r"^\[ *\*?(\d+)\] local .* connected with .*", re.M)
_ROLE = re.compile(r"^(?:Client connecting to .*,|Server listening on) (TCP|UDP) ", re.M)
_NOT_PARALLEL = "iperf's streams did not run side by side; keep one test per file"
# By the decimals of a time: what the end of an interval of up to a second looks like.
_SHORT_INTERVALS = {1: ("0", "5"), 2: ("0",), 4: ("00",)}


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
    if iperf_csv.recognises(text):
        return iperf_csv.totals(text)
    protocol, streams = _test(text)
    # After any intervals, a stream's last row spans the test. For UDP it is the receiver's.
    rows = [_row(match) for match in _ROW.finditer(text)]
    last = {row.stream: row for row in rows}
    if {*last} - {"SUM"} != {*streams} or any(last[stream].start for stream in streams):
        raise InvalidResult("iperf's output lacks a stream's total: it is cut off")
    each, span = [last[stream] for stream in streams], max(row.end for row in rows)
    longest = max(row.end for row in each)
    if min(row.end for row in each) < 0.5 * span:
        raise InvalidResult(_NOT_PARALLEL)
    if len(streams) > 1 and "SUM" not in last and _is_server(text):
        raise InvalidResult(
            "this iperf server's log has no sum of its streams, so they may be several tests, or "
            "its end may be missing; parse the client's output"
        )
    total = sum(row.bits_per_second for row in each)
    if protocol == "UDP":
        # A server's sum is over the time from its first stream's start to its last one's end.
        if _is_server(text) and span > 1.05 * longest + 0.1:
            raise InvalidResult(_NOT_PARALLEL)
        return span, {"bandwidth": rate(total, "bit/s"), **_datagrams(text, each)}
    if len(streams) > 1:
        total = _sum(rows, each, span)
    return span, {"bandwidth": rate(total, "bit/s")}


def _is_server(text: str) -> bool:
    return "Server listening on" in text


def _test(text: str) -> tuple[str, list[str]]:
    """Return the protocol and the streams. Raises InvalidResult unless there is one test."""
    roles, connections = _ROLE.findall(text), list(_CONNECTION.finditer(text))
    streams = [connection[1] for connection in connections]
    if len(roles) > 1 or len(set(streams)) < len(streams) or "(full-duplex)" in text:
        raise InvalidResult("there are several iperf tests, or both directions; keep one per file")
    if roles and not streams and re.search(r"^\[SUM", text, re.M):
        raise InvalidResult("iperf's output with --sum-only is not read; run it without that")
    if not roles or not streams:
        raise InvalidResult("iperf's output names no connection: it is cut off, or is not a report")
    # A server prints its banner once, however many tests follow.
    ended = {match[1]: match.start() for match in _ROW.finditer(text)}
    if _is_server(text) and any(place < connections[-1].start() for place in ended.values()):
        raise InvalidResult(
            f"there are several iperf tests: stream {streams[-1]} connects after another has "
            "ended; keep one per file"
        )
    return roles[0], streams


def _sum(rows: list[Row], each: list[Row], span: float) -> float:
    """Return the bandwidth of several TCP streams, whose totals are `each`."""
    # The sum is of the bytes, over the time of the stream that ended last.
    derived = sum(row.bits_per_second * row.end for row in each) / span
    sums = [row for row in rows if row.stream == "SUM"]
    if not sums:
        raise InvalidResult("iperf's output lacks the streams' sum: it is cut off")
    intervals = [row for row in rows if row.stream != "SUM" and row not in each]
    if intervals and (len(sums) == 1 or sums[-1].start):
        # The last sum is of an interval. iperf 2.2 may stop summing before the streams' last one.
        if sums[-1].end > max(row.start for row in intervals):
            raise InvalidResult(
                "iperf's output lacks the streams' last sum: it is cut off, or iperf 2.2 left that "
                "out, as it may with -i"
            )
        return derived
    agree("iperf's sum", sums[-1].bits_per_second, derived)
    return sums[-1].bits_per_second


def _datagrams(text: str, rows: list[Row]) -> Metrics:
    matches = [_RECEIVED.match(row.rest) for row in rows]
    reports = [Datagrams(float(each[1]), int(each[2]), int(each[3])) for each in matches if each]
    if not reports and _is_server(text) and "(reverse)" in text:
        raise InvalidResult(
            "this is the log of the sending server of a test with --reverse, which does not say "
            "what arrived; parse the client's output"
        )
    if len(reports) < len(rows) or not any(report.sent for report in reports):
        raise InvalidResult("iperf's output lacks the server's report, so nothing may have arrived")
    return arrival(reports)


def _may_be_first_interval(text: str, udp: bool) -> bool:
    """Tell whether a stream's last row may be its first interval, and not its total."""
    ends: dict[str, list[str]] = {}
    for match in _ROW.finditer(text):
        ends.setdefault(match[1], []).append(match[3])
    ends.pop("SUM", None)
    suspects = [own for own in ends.values() if len(own) == 1 and _is_round(own[0], udp)]
    # One of several streams may end at a round time by chance, unless the others show intervals.
    has_intervals = any(len(own) > 1 for own in ends.values())
    return bool(suspects) and (has_intervals or len(suspects) == len(ends))


def _is_round(end: str, udp: bool) -> bool:
    """With enough digits, a whole test ends a moment late, and an interval at a round time."""
    decimals = end.partition(".")[2]
    if decimals.endswith("000"):
        return True
    return (
        not udp and float(end) <= 1 and decimals.endswith(_SHORT_INTERVALS.get(len(decimals), ""))
    )


def parse(text: str) -> Metrics:
    """Return the bandwidth from iperf's output, and for UDP the loss and the jitter.

    With -i, output that is cut off after its first interval looks like a whole test, so output that
    may be such is rejected.
    """
    metrics = totals(text)[1]
    if "Server Report" not in text and _may_be_first_interval(text, "loss" in metrics):
        raise InvalidResult(
            "iperf's output may be only its first interval; run it for longer, and without -i"
        )
    return metrics
