"""Parses the report of ab (ApacheBench)."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..common.errors import InvalidResult
from ..model import Metrics
from .metrics import NUMBER, agree, only, rate, seconds

_PERCENTILES = {"50": "latency_p50", "99": "latency_p99", "100": "latency_max"}
_OTHER_FORMS = {
    "HTML table (-w)": r"^<tr .*>Complete requests:<",
    "file of percentiles (-e)": r"^Percentage served,Time in ms$",
    "file of requests (-g)": r"^starttime\tseconds\t",
}
# With -v 2 or more, a log follows the dots.
_STOP = re.compile(
    r"^(apr_\w+.*|Test aborted.*|Benchmarking (?!.*done$).*\.\.\.(?!INFO: )[^.\n].*)", re.M
)


class Report(NamedTuple):
    """The result of one ab run: its completed requests, the page's bytes, and the metrics."""

    requests: int
    # None with -l, which lets the pages differ in length.
    page_size: int | None
    metrics: Metrics


def report(text: str) -> Report:
    """Parse ab's output. Raises InvalidResult if any request failed or the run did not finish."""

    def field(label: str, unit: str = "") -> float:
        return float(only(rf"{label}: +({NUMBER}){re.escape(unit)}", text, "ab", repr(label))[1])

    stop = _STOP.search(text)
    if stop:
        raise InvalidResult(f"ab did not finish: {stop[0]:.200}")
    if not re.search(r"^[ \t]*Complete requests:", text, re.M):
        for form, sign in _OTHER_FORMS.items():
            if re.search(sign, text, re.M):
                raise InvalidResult(f"ab's {form} is not read as a report; parse its plain text")
    requests, elapsed = field("Complete requests"), field("Time taken for tests", " seconds")
    # ab does not count an error page as a failure, and prints these lines only if there was one.
    others = re.findall(r"^(Non-2xx responses|Write errors): *(\S*)", text, re.M)
    for what, count in [("Failed requests", f"{field('Failed requests'):.0f}"), *others]:
        if count != "0":
            raise InvalidResult(f"ab timed errors ({what}: {count} of {requests:.0f})")
    if not requests or not elapsed:
        raise InvalidResult("ab completed no request")
    speed = field("Requests per second", " [#/sec] (mean)")
    agree("ab's rate", speed, requests / elapsed, 0.005 + speed * 0.0005 / elapsed)
    latency = field("Concurrency Level") / speed
    received = field("Transfer rate", " [Kbytes/sec] received") * 1024
    metrics = {"rate": rate(speed), "latency_mean": seconds(latency)}
    metrics["bandwidth"] = rate(8 * received, "bit/s")
    if "Percentage of" in text:
        only(r"100% +\d+ \(longest request\)", text, "ab", "last line")
    elif requests > 1:
        # With -d, the report ends with the connection times.
        only(r"Total:(?: +[\d.]+){3,5}", text, "ab", "last line")
    for percent, milliseconds in _percentiles(text).items():
        if milliseconds:
            metrics[_PERCENTILES[percent]] = seconds(milliseconds / 1000)
    size = only(r"Document Length: +(?:(\d{1,18}) bytes|Variable)", text, "ab", "'Document Length'")
    return Report(int(requests), int(size[1]) if size[1] else None, metrics)


def _percentiles(text: str) -> dict[str, float]:
    """Return the milliseconds by percentile, from the file of `-e` if the text has that too.

    The report's own table is in whole milliseconds, so its values for a fast server are 0.
    """
    if not re.search(r"^\d+,\d+\.\d{3}$", text, re.M):
        rows = re.findall(r"^ *(50|99|100)% +(\d+)(?: \(.*\))? *$", text, re.M)
        return {percent: int(value) for percent, value in rows}
    found = {
        percent: float(only(rf"{percent},(\d+\.\d{{3}})", text, "ab", f"percentile {percent}")[1])
        for percent in _PERCENTILES
    }
    if not found["50"] <= found["99"] <= found["100"]:
        raise InvalidResult("ab's percentiles do not rise, as happens with 50 requests or fewer")
    return found


def parse(text: str) -> Metrics:
    """Return the request rate, the latencies and the bandwidth from ab's output."""
    return report(text).metrics
