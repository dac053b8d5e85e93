"""Helpers that the parsers share, to make metrics and to check a report."""

from __future__ import annotations

import math
import re
from typing import Sequence

from ..common.errors import InvalidResult
from ..model import Better, Metric, Metrics

NUMBER = r"\d{1,18}(?:\.\d{1,18})?"


def metric(value: float, unit: str, better: Better, zero: bool = False) -> Metric:
    """Return a metric, or raise InvalidResult unless its value is finite and positive.

    `zero` allows 0 too, where that is a real outcome, as with lost packets.
    """
    if not math.isfinite(value) or value < 0 or (value == 0 and not zero):
        raise InvalidResult(f"{value} {unit} is not a measurement")
    return {"value": float(value), "unit": unit, "better": better}


def seconds(value: float) -> Metric:
    """Return a metric for a duration, where lower is better."""
    return metric(value, "s", "lower")


def rate(value: float, unit: str = "1/s") -> Metric:
    """Return a metric for a speed, where higher is better."""
    return metric(value, unit, "higher")


def number(text: str, what: str) -> float:
    """Parse a plain decimal number, or raise InvalidResult that names it as `what`."""
    if not re.fullmatch(NUMBER, text, re.ASCII):
        raise InvalidResult(f"{what} is {text!r:.40}, which is not a number")
    return float(text)


def printed_number(text: str, what: str) -> float:
    """Parse a number in any form that printf, Python or bc prints, such as `1e6`, `.5` or `+3`."""
    if re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", text, re.ASCII):
        # Adding zero turns -0.0 into 0.0.
        return float(text) + 0.0
    hint = ""
    if re.fullmatch(r"[\d.]*,[\d.,]*", text):
        hint = "; a comma is ambiguous, so have the tool print none, as with LC_ALL=C"
    raise InvalidResult(f"{what} is {text!r:.40}, which is not a number{hint}")


def only(pattern: str, text: str, tool: str, what: str) -> re.Match[str]:
    """Return the match of the one line that fits `pattern`. None or several raise InvalidResult."""
    found = list(re.finditer(rf"^[ \t]*{pattern}[ \t]*$", text, re.M | re.ASCII))
    if len(found) > 1:
        raise InvalidResult(f"there are several {tool} reports; keep one per file")
    if not found:
        raise InvalidResult(f"{tool}'s output has no {what}: it is cut off, or is not a report")
    return found[0]


def agree(what: str, stated: float, derived: float, slack: float = 0) -> None:
    """Raise InvalidResult unless a report's figure is within 5% of what its other figures give.

    `slack` is added to that margin, for the report's rounding.
    """
    if not abs(stated - derived) <= 0.05 * derived + slack:
        raise InvalidResult(f"{what} is {stated:g}, but the rest of the report gives {derived:g}")


def prefixed(reports: Sequence[tuple[str, Metrics]], remedy: str) -> Metrics:
    """Merge the metrics of named reports. With more than one, each is named REPORT.METRIC."""
    if len(reports) == 1:
        return reports[0][1]
    if len({name for name, _ in reports}) < len(reports):
        raise InvalidResult(f"several results share a name; {remedy}")
    return {f"{name}.{key}": each for name, metrics in reports for key, each in metrics.items()}
