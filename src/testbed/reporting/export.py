"""`testbed export`: writing a run's tables and charts for a spreadsheet or a paper."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tabulate import tabulate

from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.results.summary import Analysis

from . import study, style, words
from .figures import Figures
from .rows import Rows

_CASE = ("host", "workload", "params", "storage", "cache", "resources", "stack")
_COLUMNS = {
    "comparisons": (
        *_CASE,
        "baseline",
        "metric",
        "better",
        "pairs",
        "ratio",
        "low",
        "high",
        "verdict",
        "flags",
        "note",
    ),
    "cells": (
        *_CASE,
        "status",
        "metric",
        "unit",
        "better",
        "n",
        "mean",
        "low",
        "high",
        "median",
        "stdev",
        "min",
        "max",
        "worst",
        "flags",
        "reasons",
    ),
    "claims": (
        "id",
        "host",
        "verdict",
        "direction",
        "size",
        "says",
        "place",
        "published_verdict",
        "reason",
        "rests_on",
        "flags",
        "doubts",
    ),
    "deviations": ("host", "group", "what", "published", "here", "status"),
    "samples": (*_CASE, "block", "status", "metric", "unit", "value", "flags", "reason", "raw"),
    "areas": (
        "host",
        "area",
        "stack",
        "cost",
        "low",
        "high",
        "verdict",
        "cases",
        "left_out",
        "flags",
    ),
}


def _records(analysis: Analysis, table: str) -> Iterator[Mapping[str, object]]:
    """Yield the rows of a CSV table. A sample or cell without metrics still gets one row."""
    if table == "samples":
        for sample in analysis.results.samples:
            row = {
                **sample.case.fields,
                "stack": sample.stack,
                "block": sample.block,
                "status": sample.status,
                "flags": sample.flags,
                "reason": sample.reason,
                "raw": sample.raw,
            }
            if not sample.values:
                yield row
            for name, value in sample.values.items():
                yield {**row, "metric": name, "unit": sample.case.kinds[name][0], "value": value}
        return
    summary = analysis.summary
    if table == "cells":
        for cell in summary["cells"]:
            if not cell["metrics"]:
                yield cell
            for name, metric in cell["metrics"].items():
                yield {**cell, "metric": name, **metric}
    elif table == "comparisons":
        yield from summary["comparisons"]
    elif table == "areas":
        yield from summary["areas"]
    elif table == "claims" and "claims" in summary:
        yield from summary["claims"]
    elif table == "deviations" and "deviations" in summary:
        yield from summary["deviations"]
    else:
        raise Refusal(f"only a study has {table}; choose another --table")


def _field(value: object) -> object:
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, list | tuple):
        value = "; ".join(value)
    if not isinstance(value, str):
        return value
    # A spreadsheet would take it for a formula. Some locales split a line at semicolons too.
    return re.sub(r"""(^|;)(?=[\s"]*[=+\-@])""", r"\1'", words.printable(value))


def as_csv(analysis: Analysis, table: str) -> str:
    """Return one of a run's tables as CSV, with a header line."""
    text, columns = io.StringIO(), _COLUMNS[table]
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(
        [_field(each.get(key)) for key in columns] for each in _records(analysis, table)
    )
    return text.getvalue()


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#!]", r"\\\g<0>", words.printable(text))


def _latex(text: str) -> str:
    named = {
        "\\": "backslash",
        "~": "asciitilde",
        "^": "asciicircum",
        "<": "less",
        ">": "greater",
        "|": "bar",
        "µ": "mu",
    }
    table = {**{c: f"\\{c}" for c in "&%$#_{}"}, **{c: f"\\text{n}{{}}" for c, n in named.items()}}
    # At the start of a row, these would be options of the line break before it.
    table.update({"[": "{[}", "*": "{*}"})
    return words.printable(text).translate(str.maketrans(table))


def as_text(analysis: Analysis, kind: str) -> str:
    """Return a table for each case's headline metric, as `markdown` or as `latex`.

    The LaTeX needs no package.
    """
    escape, rows, parts = _markdown if kind == "markdown" else _latex, Rows(analysis), []
    for case in analysis.cases:
        if not case.headline:
            continue
        headers = [
            "stack",
            f"{case.headline} (median)",
            "n",
            "ratio",
            "95% interval",
            "verdict",
            "flags",
        ]
        body = []
        for row in rows.of(case, case.headline):
            verdict = f"{row.verdict}*" if row.note else row.verdict
            body.append([row.stack, row.median, row.n, row.ratio, row.interval, verdict, row.flags])
        table = tabulate(
            [[*map(escape, line)] for line in body],
            [*map(escape, headers)],
            "pipe" if kind == "markdown" else "latex_raw",
            disable_numparse=True,
            colalign=("left", "right", "right", "right", "right", "left", "left"),
        )
        title = escape(f"{case.host}: {case.label}, against {analysis.baseline}")
        notes = dict.fromkeys(row.note for row in rows.of(case, case.headline) if row.note)
        if notes:
            title += escape(f" (*no verdict: {'; '.join(notes)})")
        if kind == "markdown":
            parts.append(f"### {title}\n\n{table}")
        else:
            parts.append(
                f"\\begin{{table}}[ht]\n\\centering\\footnotesize\n\\caption{{{title}}}\n{table}\n\\end{{table}}"
            )
    remarks = (*words.legend(analysis.summary), *words.problems(analysis.summary))
    parts.append("\n".join(f"{'-' if kind == 'markdown' else '%'} {escape(r)}" for r in remarks))
    return "\n\n".join(parts).rstrip() + "\n"


def as_figures(analysis: Analysis, kind: str, folder: Path) -> Iterator[Path]:
    """Write each chart of a run into a folder as `svg` or `pdf`, and yield each file's path."""
    folder.mkdir(parents=True, exist_ok=True)
    published = (c for each in analysis.summary.get("figures", ()) for c in study.charts(each))
    for number, chart in enumerate((*Figures(analysis).every(), *published), 1):
        name = re.sub(r"[^a-z0-9.]+", "-", f"{chart.host} {chart.kind} {chart.subject}".lower())
        path = folder / f"{number:03}-{name[:100].strip('-')}.{kind}"
        files.replace(path, style.save(chart.draw, kind))
        yield path
