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
        start, end = _match(name, each["pattern"], text).span(1)
        whole = _cut_number(text, start, end)
        if whole:
            raise InvalidResult(
                f"the pattern of {name} takes {text[start:end]!r:.40} out of {whole!r:.40}; "
                r"let its group take the whole number, as ([-+.\deE]+) does"
            )


def _cut_number(text: str, start: int, end: int) -> str | None:
    """Return the number with an exponent of which the span from `start` to `end` is only a part."""
    offset = max(start - 40, 0)
    around = text[offset : end + 40]
    for number in re.finditer(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)[eE][-+]?\d+", around):
        first, last = offset + number.start(), offset + number.end()
        if first < end and start < last and (first < start or end < last):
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
