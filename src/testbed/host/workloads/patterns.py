"""Reads metrics from a tool's output, with the regular expressions that a suite gives."""

from __future__ import annotations

import contextlib
import os
import re
import signal
from typing import Mapping

from ..common.errors import InvalidResult
from ..model import MetricPattern, Metrics
from ..parsers.metrics import metric, printed_number

# The seconds that the patterns get even if the tool has used up its deadline.
_LEAST_SECONDS = 1.0
_WITH_EXPONENT = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)[eE][-+]?\d+")
# After a comma, further commas are taken for those of a CSV line.
_ANY_NUMBER = re.compile(
    r"(?:(?<!\S)-)?(?<![\w.])(?:(?:(?<!,)\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
)


def _match(name: str, pattern: str, text: str) -> re.Match[str]:
    try:
        found = re.finditer(pattern, text, re.M)
    except re.error as error:
        raise InvalidResult(
            f"this host's Python cannot compile the pattern of {name} ({error}); simplify it"
        ) from error
    first = next(found, None)
    others = sum(1 for match in found)
    if not first or others:
        count = others + 1 if first else 0
        raise InvalidResult(f"the pattern of {name} matches {count} times, not once")
    return first


def read(wanted: Mapping[str, MetricPattern], text: str) -> Metrics:
    """Return each metric, or raise InvalidResult unless its pattern matches one number."""
    metrics = {}
    for name, each in wanted.items():
        group = _match(name, each["pattern"], text)[1] or ""
        value = printed_number(group.strip(), name) * each["scale"]
        metrics[name] = metric(value, each["unit"], each["better"], zero=True)
    return metrics


def check(wanted: Mapping[str, MetricPattern], text: str, seconds: float) -> None:
    """Raise InvalidResult if the patterns take longer than `seconds`, or one cuts a number in two.

    The runner calls it before `read`. `testbed verify` does not, so stored samples stay valid.
    """
    if not wanted:
        return
    slow = _first_too_slow(wanted, text, max(seconds, _LEAST_SECONDS))
    if slow:
        raise InvalidResult(
            f"the pattern of {slow} was still searching at the sample's deadline; anchor it with "
            r"^, and avoid a repeat inside a repeat, such as (\d+,?)+"
        )
    for name, each in wanted.items():
        found = _match(name, each["pattern"], text)
        whole = _cut_number(found)
        if whole:
            remedy = r"let its group take the whole number, as ([-+.\deE]+) does"
            if "," in whole:
                remedy = "have the tool print it without commas, or match the comma between fields"
            raise InvalidResult(
                f"the pattern of {name} takes {found[1]!r:.40} out of {whole!r:.40}; {remedy}"
            )


def _cut_number(found: re.Match[str]) -> str | None:
    """Return the number of which the group has only a part.

    A pattern that itself matches the point, comma or sign beside its group means to split there.
    """
    text, (start, end) = found.string, found.span(1)
    around = (max(start - 40, 0), end + 40)
    for number in _WITH_EXPONENT.finditer(text, *around):
        first, last = number.span()
        if first < end and start < last and (first < start or end < last):
            return number[0]
    for number in _ANY_NUMBER.finditer(text, *around):
        first, last = number.span()
        if first < start == found.start() < last or first < found.end() == end < last:
            return number[0]
    return None


def _first_too_slow(wanted: Mapping[str, MetricPattern], text: str, seconds: float) -> str | None:
    """Try the patterns in a child process, and return the name of the one that ran out of time.

    Python cannot always interrupt a search, so the child has the kernel end it.
    """
    reading, writing = os.pipe()
    with open(reading, "rb") as progress:
        with open(writing, "wb", buffering=0) as finished:
            child = os.fork()
            if not child:
                try:
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    # The timer takes no more than some years.
                    signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))
                    for name, each in wanted.items():
                        with contextlib.suppress(InvalidResult):
                            _match(name, each["pattern"], text)
                        finished.write(b".")
                finally:
                    os._exit(0)
        try:
            count = len(progress.read())
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    return list(wanted)[count] if count < len(wanted) else None
