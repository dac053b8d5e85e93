"""Writing a run folder's summary.json and report.html."""

from __future__ import annotations

from pathlib import Path

from testbed.host.common import files
from testbed.host.common.errors import Refusal
from testbed.results import reading
from testbed.results.summary import Analysis
from testbed.store import digests, schema

from .page import Page


def write(folder: Path, baseline: str | None = None) -> Analysis:
    """Analyse a run folder, write its summary.json and report.html, and record their digests."""
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a run folder; give one such as results/latest")
    analysis = Analysis(reading.load(folder), baseline)
    files.replace(folder / "summary.json", schema.dump(analysis.summary))
    files.replace(folder / "report.html", Page(analysis).render().encode(errors="replace"))
    digests.record(folder, "summary.json", "report.html")
    return analysis
