"""A metric as it is stored, and what all parsers need to make one."""

from __future__ import annotations

import math
import re
from typing import Any, Dict, Sequence

from ..common.errors import InvalidResult

Metric = Dict[str, Any]
Metrics = Dict[str, Metric]

NUMBER = r"\d{1,18}(?:\.\d{1,18})?"


def metric(value: float, unit: str, better: str, zero: bool = False) -> Metric:
    """`zero`: nothing at all is a possible outcome, as with lost packets."""
    if not math.isfinite(value) or value < 0 or (value == 0 and not zero):
        raise InvalidResult(f"{value} {unit} is not a measurement")
    return {"value": float(value), "unit": unit, "better": better}


def seconds(value: float) -> Metric:
    return metric(value, "s", "lower")


def rate(value: float, unit: str = "1/s") -> Metric:
    return metric(value, unit, "higher")


def number(text: str, what: str) -> float:
    if not re.fullmatch(NUMBER, text, re.ASCII):
        raise InvalidResult(f"{what} is {text!r:.40}, which is no number")
    return float(text)


def only(pattern: str, text: str, tool: str, what: str) -> re.Match[str]:
    """The one line of a report that matches as a whole."""
    found = list(re.finditer(rf"^[ \t]*{pattern}[ \t]*$", text, re.M | re.ASCII))
    if len(found) > 1:
        raise InvalidResult(f"there are several {tool} reports; keep one per file")
    if not found:
        raise InvalidResult(f"{tool}'s output has no {what}: it is cut off, or is no report")
    return found[0]


def agree(what: str, stated: float, derived: float, slack: float = 0) -> None:
    """Where a report says a thing twice. `slack` allows for its rounding."""
    if not abs(stated - derived) <= 0.05 * derived + slack:
        raise InvalidResult(f"{what} is {stated:g}, but the rest of the report gives {derived:g}")


def prefixed(reports: Sequence[tuple[str, Metrics]], remedy: str) -> Metrics:
    """Of several reports in one file, each metric is named REPORT.METRIC."""
    if len(reports) == 1:
        return reports[0][1]
    if len({name for name, _ in reports}) < len(reports):
        raise InvalidResult(f"several results share a name; {remedy}")
    return {f"{name}.{key}": each for name, metrics in reports for key, each in metrics.items()}
