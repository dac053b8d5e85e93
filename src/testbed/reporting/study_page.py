"""A study's part of report.html: one screen of findings, with the details folded below it."""

from __future__ import annotations

from collections.abc import Callable

import jinja2
from markupsafe import Markup

from testbed.config import scaling
from testbed.host.model import RunRecord
from testbed.results.study import wording
from testbed.results.summary import Analysis

from . import rewording, study, study_findings, study_ratios, words
from .study_findings import Findings

# The reasons for claims that were not run which the first screen shows. The others are folded.
_LACKS_AT_TOP = 3


def title(run: RunRecord) -> str:
    """The heading of a study's page."""
    name = run["suite"]["name"]
    return f"A trial of {name}" if "scale" in run["suite"] else f"Does {name} hold here?"


def render(analysis: Analysis, drawn: Callable[..., list[tuple[str, str]]]) -> Markup:
    """Return a study's HTML, which is empty for any other run.

    `drawn` takes charts, and returns the kind and the SVG text of those that the page has room for.
    """
    findings = Findings.of(analysis)
    if not findings:
        return Markup()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=words.figure, interval=words.interval)
    environment.filters.update(reason=rewording.reason, requirement=rewording.requirement)
    environment.filters.update(verdict=wording.verdict, chart=study_ratios.chart)
    environment.filters.update(tone=study_findings.tone, coverage=study_findings.coverage)
    environment.filters.update(runs=study_findings.runs_of)
    page = environment.get_template("study_page.html.j2").render(
        findings=findings,
        summary=findings.summary,
        lacks_at_top=_LACKS_AT_TOP,
        figures=[(each, drawn(*study.charts(each))) for each in findings.summary["figures"]],
        left_out=[*findings.suite["study"].get("left_out", ()), *scaling.left_out(findings.suite)],
    )
    return Markup(page)
