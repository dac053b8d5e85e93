"""Reads the three layouts of netperf's omni output: KEY=VALUE (-k), CSV (-o) and tables (-O)."""

from __future__ import annotations

import csv
import re
from typing import Sequence

from ..common.errors import InvalidResult

# The headings of -o and -O, with their keys in -k.
_KEYS = {
    "Throughput": "THROUGHPUT",
    "Throughput Units": "THROUGHPUT_UNITS",
    "Elapsed Time (sec)": "ELAPSED_TIME",
    "Remote Recv Throughput": "REMOTE_RECV_THROUGHPUT",
    "Mean Latency Microseconds": "MEAN_LATENCY",
    "50th Percentile Latency Microseconds": "P50_LATENCY",
    "99th Percentile Latency Microseconds": "P99_LATENCY",
    "Maximum Latency Microseconds": "MAX_LATENCY",
    "Protocol": "PROTOCOL",
}
# A table of -O has so many lines of headings, some of them blank, and then one line of values.
_HEADING_LINES = 4
_HEADINGS = re.compile(r"(?!.* TEST )[A-Za-z0-9 /%()_-]*")
_CLASSIC = re.compile(r"^bytes .*secs", re.M)


def fields(text: str) -> dict[str, str]:
    """Return the values by their keys in -k, or by heading where the key is of no use.

    A line without its newline may be cut off, and is ignored.
    """
    lines = text.replace("\r\n", "\n").split("\n")[:-1]
    pairs = re.findall(r"^([A-Z][A-Z0-9_]+)=(.*)\n", text, re.M)
    pairs += _csv(lines)
    if not _CLASSIC.search(text):
        pairs += _tables(lines)
    keys = [key for key in (_KEYS.get(pair[0], pair[0]) for pair in pairs) if key in _KEYS.values()]
    if len(set(keys)) < len(keys):
        raise InvalidResult("there are several netperf reports; keep one per file")
    return {_KEYS.get(key, key): value for key, value in pairs}


def _csv(lines: Sequence[str]) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    for header, row in zip(lines, lines[1:]):
        headings = header.split(",")
        # A table of one column can have such a heading too, but no value right below it.
        is_csv = len(headings) > 1 or row[:1].isdigit()
        if not is_csv or not any(heading in _KEYS for heading in headings):
            continue
        try:
            # The command line is in quotes, and may have commas.
            values = next(csv.reader([row]))
        except csv.Error as error:
            raise InvalidResult(f"netperf's CSV is damaged: {error}") from error
        if len(values) != len(headings):
            raise InvalidResult(
                f"netperf's CSV is damaged: it has {len(values)} of {len(headings)} values"
            )
        pairs += zip(headings, values)
    return pairs


def _tables(lines: Sequence[str]) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    place = 0
    while place + _HEADING_LINES < len(lines):
        *headings, values = lines[place : place + _HEADING_LINES + 1]
        if headings[0][:1].isalnum() and values.strip() and all(map(_HEADINGS.fullmatch, headings)):
            pairs += _columns(headings, values)
            place += _HEADING_LINES
        place += 1
    return pairs


def _columns(headings: Sequence[str], values: str) -> list[tuple[str, str]]:
    """Split a table where a word of its first line follows a space in every line."""
    lines = [*headings, values]
    starts = [
        word.start()
        for word in re.finditer(r"\S+", headings[0])
        if not word.start()
        or not any(line[word.start() - 1 : word.start()].strip() for line in lines)
    ]
    pairs = []
    for start, end in zip(starts, [*starts[1:], max(map(len, lines))]):
        heading = " ".join(word for line in headings for word in line[start:end].split())
        pairs.append((heading, values[start:end].strip()))
    return pairs
