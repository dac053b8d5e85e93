"""Deriving summary.json and report.html from a run folder."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from testbed.host import files
from testbed.host.errors import Refusal

from . import charts, reading, rows
from .summary import summarize


def write(folder: Path, baseline: str | None = None) -> dict[str, Any]:
    """Write both files, and return the summary."""
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a run folder; give one such as results/latest")
    results = reading.load(folder)
    summary = summarize(results, baseline)
    files.write_json(folder / "summary.json", summary)
    files.replace(folder / "report.html", page(results, summary).encode())
    return summary


def page(results: reading.Results, summary: Mapping[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("testbed"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.j2").render(
        run=results.run,
        hosts=results.hosts,
        summary=summary,
        cases=[
            (case, charts.ratios(case.metrics[case.headline], summary["stacks"]))
            for case in rows.cases(summary)
        ],
        problems=rows.problems(summary),
        legend=rows.legend(summary),
    )
