"""Writing a run folder's summary.json and report.html."""

from __future__ import annotations

import os
from pathlib import Path

from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.results import reading
from testbed.results.summary import Analysis
from testbed.store import digests, outputs, schema

from .page import Page


def _analysis(folder: Path, baseline: str | None) -> Analysis:
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a run folder; give one such as results/latest")
    return Analysis(reading.load(folder), baseline)


def write(folder: Path, baseline: str | None = None) -> Analysis:
    """Analyse a run folder, write its summary.json and report.html, and record their digests."""
    analysis = _analysis(folder, baseline)
    files.replace(folder / "summary.json", schema.dump(analysis.summary))
    files.replace(folder / "report.html", Page(analysis).render().encode(errors="replace"))
    digests.record(folder, "summary.json", "report.html")
    return analysis


def write_elsewhere(folder: Path, output: Path, baseline: str | None) -> tuple[Analysis, Path]:
    """Write a run's report without changing the run. Return the analysis and the page's path.

    `output` is an .html file for the page alone, or a folder for the page and summary.json.
    """
    page = output if output.suffix in (".html", ".htm") else output / "report.html"
    summary = None if page == output else output / "summary.json"
    for path in filter(None, (page, summary)):
        outputs.check(path, folder)
    analysis = _analysis(folder, baseline)
    page.parent.mkdir(parents=True, exist_ok=True)
    if summary:
        files.replace(summary, schema.dump(analysis.summary))
    to_run = os.path.relpath(folder.resolve(), page.parent.resolve())
    files.replace(page, Page(analysis, to_run).render().encode(errors="replace"))
    return analysis, page
