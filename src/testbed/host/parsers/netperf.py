"""Parses netperf's classic tables, and its omni output from -o, -O or -k."""

from __future__ import annotations

import re
from typing import Mapping

from ..common.errors import InvalidResult
from ..model import Metrics
from . import netperf_omni
from .metrics import NUMBER, agree, metric, number, rate, seconds

_BANNER = re.compile(r"^(?:MIGRATED )?([A-Za-z/_| ]+) TEST .*$", re.M)
_ERROR = re.compile(
    r"^(?:netperf: |Netperf could not|establish control|\w+: .*(?:fail|error)).*", re.M
)
_UNIT = r"(?:10\^([0369])bits|([KMG])Bytes|(Trans))/s(?:ec)?"
_CUT_OFF = "netperf's output has no whole result: it is cut off, or is not a report"


def _throughput(figure: str, unit: str) -> Metrics:
    known = re.fullmatch(_UNIT, unit)
    if not known or not re.fullmatch(r"\d+\.\d{2,3}", figure, re.ASCII):
        raise InvalidResult(f"netperf's throughput {figure!r:.30} {unit!r:.30} cannot be read")
    if known[3]:
        return {"rate": rate(float(figure))}
    bits = 10 ** int(known[1]) if known[1] else 8 << 10 * " KMG".index(known[2])
    return {"bandwidth": rate(float(figure) * bits, "bit/s")}


def _omni(fields: Mapping[str, str], protocol: str) -> tuple[float | None, Metrics]:
    if "THROUGHPUT" not in fields:
        raise InvalidResult("netperf's output has no throughput; select THROUGHPUT too")
    if "THROUGHPUT_UNITS" not in fields:
        raise InvalidResult("netperf's output has no unit; select THROUGHPUT_UNITS too")
    unit = fields["THROUGHPUT_UNITS"]
    found = _throughput(fields["THROUGHPUT"], unit)
    span = number(fields["ELAPSED_TIME"], "netperf's time") if "ELAPSED_TIME" in fields else None
    if "bandwidth" in found and not re.search("TCP|UDP|SCTP", protocol):
        raise InvalidResult("netperf's output does not name its protocol; select PROTOCOL too")
    if "bandwidth" in found and "UDP" in protocol:
        if "REMOTE_RECV_THROUGHPUT" not in fields:
            raise InvalidResult("what was sent may not have arrived; select REMOTE_RECV_THROUGHPUT")
        return span, _arrived(found, _throughput(fields["REMOTE_RECV_THROUGHPUT"], unit))
    # For a stream, netperf's latency is only that of a call to send.
    if "rate" not in found:
        return span, found
    for name in ("mean", "p50", "p99", "max"):
        figure = fields.get(f"{name.upper()}_LATENCY", "-1")
        # It prints -1 for what it did not measure.
        if not figure.startswith("-1") and number(figure, "netperf's latency"):
            found[f"latency_{name}"] = seconds(float(figure) / 1e6)
    return span, found


def _arrived(sent: Metrics, received: Metrics) -> Metrics:
    loss = 100 * max(1 - received["bandwidth"]["value"] / sent["bandwidth"]["value"], 0)
    return {**received, "loss": metric(loss, "%", "lower", zero=True)}


def _classic(text: str, test: str) -> tuple[float | None, Metrics]:
    if re.search(r"Utilization|CPU|Alignment|Confidence", text):
        raise InvalidResult(
            "netperf's tables with -c, -C, -I or -v are not read; use -- -O, -o or -k"
        )
    rows = re.findall(rf"^ *(\d+(?: +{NUMBER})+) *$", text, re.M | re.ASCII)
    cells, unit = [row.split() for row in rows], re.search(rf"^bytes .* ({_UNIT}) *$", text, re.M)
    shape = [len(row) for row in cells]
    if "REQUEST/RESPONSE" in test.upper() and shape in ([6], [6, 2]):
        if re.search(r"per sec *$", text, re.M):
            return float(cells[0][4]), _throughput(cells[0][5], "Trans/s")
        if unit:
            raise InvalidResult("netperf's request/response table with -f is not read; drop -f")
    if re.search(r"TEST .*\n *\d+\.\d\d(?: .*)?\n", text):
        raise InvalidResult("netperf's figure with -v 0 has no unit; run it without -v 0")
    if unit and "UDP" in test:
        if shape == [6, 4]:
            sent, received = (_throughput(row[-1], unit[1]) for row in cells)
            stated = received["bandwidth"]["value"]
            bits = 8 * float(cells[0][1]) * float(cells[1][2])
            agree("netperf's bandwidth", stated * float(cells[1][1]), bits, 0.01 * stated)
            return float(cells[0][2]), _arrived(sent, received)
    elif unit and shape == [5]:
        return float(cells[0][3]), _throughput(cells[0][4], unit[1])
    raise InvalidResult(_CUT_OFF)


def totals(text: str) -> tuple[float | None, Metrics]:
    """Return the duration in seconds, if printed, and the metrics of netperf's one test."""
    error, tests = _ERROR.search(text), _BANNER.findall(text)
    if error:
        raise InvalidResult(f"netperf failed: {error[0].strip():.200}")
    if len(tests) > 1:
        raise InvalidResult("there are several netperf reports; keep one per file")
    fields = netperf_omni.fields(text)
    if fields and (tests or "PROTOCOL" in fields):
        return _omni(fields, fields.get("PROTOCOL") or tests[0])
    if not tests:
        raise InvalidResult("netperf's output does not name its test; run it without -P 0")
    return _classic(text, tests[0])


def parse(text: str) -> Metrics:
    """Return the bandwidth or the transaction rate, with any loss and latencies, from netperf."""
    return totals(text)[1]
