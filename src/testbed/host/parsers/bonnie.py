"""Parses the CSV lines of bonnie++, in the layouts of versions 1.03, 1.96 and 1.98."""

from __future__ import annotations

import re

from ..common.errors import InvalidResult
from ..model import Metrics
from .metrics import number, prefixed, rate

_TRANSFERS = ("put_char", "put_block", "rewrite", "get_char", "get_block")
_FILES = tuple(f"{o}_{step}" for o in ("seq", "random") for step in ("create", "stat", "delete"))
# By the first field: the number of fields, and the columns of the name, the transfers and the
# operations on files. Each figure is followed by its share of a CPU.
_LAYOUTS = {"1.96": (48, 2, 7, 24), "1.97": (48, 2, 7, 24), "1.98": (50, 2, 9, 26)}
_OLDEST = (27, 0, 2, 15)


def _result(fields: list[str]) -> tuple[str, Metrics]:
    """Return the machine name and the metrics of one CSV line."""
    versioned = re.fullmatch(r"\d\.\d+\w?", fields[0])
    if versioned and fields[0] not in _LAYOUTS:
        raise InvalidResult(
            f"bonnie++'s CSV format {fields[0]} is not one of {', '.join(_LAYOUTS)}"
        )
    count, name, transfers, files = _LAYOUTS[fields[0]] if versioned else _OLDEST
    if len(fields) != count:
        raise InvalidResult(f"bonnie++'s line has {len(fields)} of {count} fields: it is damaged")
    figures = {
        **dict(zip((*_TRANSFERS, "seeks"), fields[transfers::2])),
        **dict(zip(_FILES, fields[files::2])),
    }
    metrics = {}
    for key, figure in figures.items():
        # +++++ is a test that was too short to time.
        if figure not in ("", "+++++"):
            value = number(figure, f"bonnie++'s {key}")
            metrics[key] = rate(value * 1024, "B/s") if key in _TRANSFERS else rate(value)
    if not metrics:
        raise InvalidResult("every test of bonnie++ was too short to time; raise its size")
    return fields[name], metrics


def parse(text: str) -> Metrics:
    """Return the transfer, seek and file operation rates from bonnie++'s output.

    With several CSV lines, each metric is named MACHINE.METRIC.
    """
    lines = [line.strip() for line in text.splitlines()]
    rows = [line.split(",") for line in lines if re.match(r"\d\.\d\d,|(?:[^,]*,){8}", line)]
    results = [_result(row) for row in rows if row[0] not in ("name", "format_version")]
    if not results:
        raise InvalidResult("there is no CSV line in bonnie++'s output; it prints one last")
    return prefixed(results, "give each line its own machine name (-m), or keep one per file")
