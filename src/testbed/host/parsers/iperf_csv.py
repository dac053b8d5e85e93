"""Parses the CSV that an iperf 2 client or server prints with -y C."""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

from ..common.errors import InvalidResult
from ..model import Metrics
from .iperf_udp import Datagrams, arrival
from .metrics import NUMBER, agree, rate

# With -e, the time has a zone and a fraction, and the interval is two columns.
_START = r"^(?:[+-]\d{4}:)?\d{14}(?:\.\d+)?,"
_ROW = re.compile(
    rf"{_START}([^,]*,\d+),([^,]*,\d+),(-?\d+),({NUMBER})[-,]({NUMBER}),(\d{{1,20}}),(\d{{1,20}})"
    r"(,.*)?\n",
    re.ASCII,
)
_UDP = re.compile(r",(-?nan|-?\d{1,9}\.\d{3}),(-?\d{1,18}),(-?\d{1,18}),-?(?:nan|\d+\.\d{3}),")
_SUM = "-1"
# In seconds. A test that lasts as long as iperf's default is not suspected of being an interval.
_DEFAULT_TIME = 10
_SEVERAL = "there are several iperf tests, or both directions; keep one per file"


class Row(NamedTuple):
    """One line: a stream's transfer over an interval, or the streams' sum."""

    stream: str
    # Each is ADDRESS,PORT. Which is the sender depends on iperf's version.
    ends: tuple[str, str]
    start: float
    end: float
    size: int
    bits_per_second: int
    # None for TCP, and for what an older UDP client sent.
    datagrams: Datagrams | None

    def span(self) -> float:
        """Return the seconds since the start. `end` is rounded to a tenth of a second."""
        return 8 * self.size / self.bits_per_second if self.bits_per_second else self.end

    def ends_round(self) -> bool:
        """Tell whether a first row ends at a round time, as an interval does and a test hardly."""
        span = self.span()
        return abs(span - round(span, 2)) <= span / max(self.bits_per_second, 1) + 1e-9


def recognises(text: str) -> bool:
    """Tell whether iperf's output is CSV."""
    return bool(re.search(_START, text, re.M | re.ASCII))


def _row(line: str) -> Row:
    match = _ROW.fullmatch(line)
    if not match:
        raise InvalidResult(f"iperf's line {line!r:.120} is damaged, or lacks its newline")
    first, second, stream, start, end, size, speed, rest = match.groups()
    udp = _UDP.match(rest or "")
    datagrams = Datagrams(float(udp[1]), int(udp[2]), int(udp[3])) if udp else None
    return Row(stream, (first, second), float(start), float(end), int(size), int(speed), datagrams)


def totals(text: str) -> tuple[float, Metrics]:
    """Return the duration in seconds and the metrics of the one test in iperf's CSV."""
    lines = text.replace("\r\n", "\n").splitlines(keepends=True)
    rows = [_row(line) for line in lines if recognises(line)]
    streams: dict[str, list[Row]] = {}
    for row in rows:
        if row.stream not in streams and _SUM in streams:
            raise InvalidResult(_SEVERAL)
        streams.setdefault(row.stream, []).append(row)
    sums = streams.pop(_SUM, [])
    if not streams:
        raise InvalidResult("iperf's output with --sum-only is not read; run it without that")
    each = [_total(own) for own in streams.values()]
    span = max(row.span() for row in each)
    # iperf 2.1 prints no sum, and 2.2 may stop summing before the streams' last interval.
    whole = sums[-1] if sums and not sums[-1].start and not sums[-1].ends_round() else None
    if sums and not whole and sums[-1].end > max(row.start for row in rows):
        raise InvalidResult(
            "iperf's output lacks the streams' last sum: it is cut off, or iperf 2.2 left that "
            "out, as it may with -i"
        )
    if len(each) > 1 or sums:
        _check_one_test(rows, list(streams.values()), whole)
        # The sum is over the time from the first stream's start to the last one's end.
        staggered = whole and whole.span() > 1.05 * span + 0.1
        if staggered or min(row.span() for row in each) < 0.5 * span:
            raise InvalidResult("iperf's streams did not run side by side; keep one test per file")
    if not any(row.datagrams for row in rows):
        if whole or len(each) == 1 or not span:
            return span, {"bandwidth": rate((whole or each[0]).bits_per_second, "bit/s")}
        return span, {"bandwidth": rate(8 * sum(row.size for row in each) / span, "bit/s")}
    reports = [row.datagrams for row in each if row.datagrams and row.datagrams.sent > 0]
    if len(reports) < len(each):
        raise InvalidResult(
            "with -y C, this UDP sender's output does not say what arrived; parse the receiver's"
        )
    speed = sum(row.bits_per_second for row in each)
    return span, {"bandwidth": rate(speed, "bit/s"), **arrival(reports)}


def _total(rows: Sequence[Row]) -> Row:
    """Return the row that spans a stream's test, from all the rows with that stream's number."""
    total, own = rows[-1], rows
    # An older UDP client ends with the server's report, which has the two ends swapped.
    if total.datagrams and not rows[0].datagrams:
        own = rows[:-1]
    from_start = [row for row in own if not row.start]
    if len({row.ends for row in own}) > 1 or not all(row.ends_round() for row in from_start[:-1]):
        raise InvalidResult(_SEVERAL)
    if total.start:
        raise InvalidResult("iperf's output lacks a stream's total: it is cut off")
    if len(rows) == 1 and total.size and total.ends_round() and total.end < _DEFAULT_TIME:
        raise InvalidResult("iperf's output may be only its first interval; run it without -i")
    agree("iperf's time", total.end, total.span(), 0.05)
    return total


def _check_one_test(
    rows: Sequence[Row], streams: Sequence[Sequence[Row]], whole: Row | None
) -> None:
    """Raise InvalidResult unless the streams went one way, at one time. `whole` is their sum."""
    if all(len({own[0].ends[side] for own in streams}) > 1 for side in (0, 1)):
        raise InvalidResult(_SEVERAL)
    if whole:
        # An older UDP client's sum is of what it sent, and not of the server's reports.
        size = sum(
            own[-2 if own[-1].datagrams and not own[0].datagrams else -1].size for own in streams
        )
        if abs(whole.size - size) > 0.01 * size:
            raise InvalidResult(
                f"iperf's sum is of {whole.size} B and its streams have {size} B, so a line is "
                "missing or there are several tests; keep one whole test per file"
            )
        return
    # Without a sum, only interleaved intervals show that the streams ran side by side.
    if max(rows.index(own[0]) for own in streams) >= min(rows.index(own[-1]) for own in streams):
        raise InvalidResult(
            "iperf's CSV has no sum, so its streams may be several tests in a row; keep one test "
            "per file, and run parallel streams with -i or without -y C"
        )
