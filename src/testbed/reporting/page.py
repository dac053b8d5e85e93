"""What goes on the report's page, within limits that let a browser open it at once."""

from __future__ import annotations

import shlex
import urllib.parse
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import jinja2

from testbed.host.common import paths
from testbed.host.common.names import case_label
from testbed.host.workloads import WORKLOADS
from testbed.results.cells import Cell
from testbed.results.samples import Case, Sample
from testbed.results.summary import Analysis, flaws
from testbed.store import schema

from . import charts, flames, machines, missing, study, style, words
from .figures import Chart, Figures
from .rows import Row, Rows

# `rows` are those of the headlines, and `details` those of the other metrics and the samples.
LIMITS = {"charts": 120, "rows": 2000, "details": 4000, "flame graphs": 60, "remarks": 300}
_BROKEN_AT_TOP = 8


@dataclass
class Panel:
    """One host's part of a section."""

    host: str
    charts: list[tuple[str, str]] = field(default_factory=list)
    case: Case | None = None
    rows: list[Row] = field(default_factory=list)
    metrics: dict[str, list[Row]] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)
    command: str | None = None
    profiles: list[tuple[str, Mapping[str, Any], flames.Frame]] = field(default_factory=list)
    guests: str = ""


def _title(fields: Mapping[str, Any], without: str = "") -> str:
    """With only the parameters that are not the workload's defaults."""
    usual = WORKLOADS[fields["workload"]].params if fields["workload"] in WORKLOADS else {}
    params = {
        key: value
        for key, value in fields["params"].items()
        if key not in (without, "reserve")
        and (key in ("rw", "bs", "mode", "test") or key not in usual or usual[key].default != value)
    }
    return case_label({**fields, "params": params})


class Page:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._results = analysis, analysis.results
        self._figures, self._rows = Figures(analysis), Rows(analysis)
        self._room, self._left_out = dict(LIMITS), Counter[str]()
        self._profiles: dict[Case, list[tuple[Sample, Mapping[str, Any]]]] = defaultdict(list)
        for sample, record in analysis.profiles:
            if record.get("categories") and not sample.block:
                self._profiles[sample.case].append((sample, record))

    def _fits(self, kind: str, count: int = 1) -> bool:
        self._room[kind] -= count
        self._left_out[kind] += count * (self._room[kind] < 0)
        return self._room[kind] >= 0

    def _drawn(self, *wanted: Chart) -> list[tuple[str, str]]:
        files = (
            (c.kind, style.save(c.draw, "svg").decode()) for c in wanted if self._fits("charts")
        )
        return [(kind, text[text.index("<svg") :]) for kind, text in files]

    def _command(self, sample: Sample) -> str | None:
        """The tool's own words, which follow the wrapper."""
        try:
            commands = schema.read(self._results.raw(sample, ".json"), "raw")["commands"]
        except schema.Damage as error:
            return str(error)
        argv: list[str] = next((each["argv"] for each in commands if each["main"]), [])
        return shlex.join(argv[argv.index(paths.SHELL) + 5 :]) if paths.SHELL in argv else None

    def _panel(self, case: Case, cells: list[Cell], headline: str) -> Panel:
        panel = Panel(case.host, self._drawn(*self._figures.of(case)), case)
        panel.rows = self._rows.of(case, headline)
        panel.guests = machines.guests(self._analysis, case)
        listed = sum(min(len(cell.samples), charts.MOST_DOTS) for cell in cells)
        if self._fits("details", len(cells) * len(case.kinds) + listed // 3):
            panel.metrics = {name: self._rows.of(case, name) for name in (headline, *case.kinds)}
            first = next(sample for cell in cells for sample in cell.ok)
            panel.cells, panel.command = cells, self._command(first) if first.raw else None
        for sample, record in self._profiles[case]:
            if self._fits("flame graphs"):
                folded = self._results.raw(sample, ".folded")
                tree = flames.tree(folded, sample.evidence.get("programs", ()))
                panel.profiles.append((sample.stack, record, tree))
        return panel

    def _sections(self) -> dict[str, dict[str, list[Panel]]]:
        """By area and title. The same case on several hosts shares a section."""
        found: dict[str, dict[str, list[Panel]]] = {c.area: {} for c in self._analysis.cases}
        for case, chart in self._figures.sweeps():
            for drawn in self._drawn(chart):
                title = f"{_title(case.fields, 'bs')}, by block size"
                found[case.area].setdefault(title, []).append(Panel(case.host, [drawn]))
        for case, cells in self._analysis.cases.items():
            if case.headline and self._fits("rows", len(cells)):
                panel = self._panel(case, cells, case.headline)
                found[case.area].setdefault(_title(case.fields), []).append(panel)
        return {area: sections for area, sections in found.items() if sections}

    def _flagged(self) -> Iterator[tuple[str, str, int, str]]:
        counts: Counter[str] = Counter()
        stacks: dict[str, dict[str, None]] = defaultdict(dict)
        for sample in self._results.samples:
            for flag in sample.flags:
                counts[flag] += 1
                stacks[flag][sample.stack] = None
        for flag, count in counts.most_common(LIMITS["remarks"]):
            yield flag, words.FLAGS.get(flag, ""), count, ", ".join(stacks[flag])

    def _link(self, sample: Sample, suffix: str) -> str:
        return urllib.parse.quote("/".join(self._results.raw(sample, suffix).parts[-4:]))

    def render(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters.update(quantity=words.quantity, link=self._link)
        environment.filters.update(figure=words.figure, interval=words.interval)
        environment.filters.update(facts=machines.facts, columns=machines.columns)
        summary = self._analysis.summary
        areas = defaultdict(list)
        for entry in summary["areas"]:
            areas[entry["host"]].append(entry)
        answers = [
            (host, words.answer(areas[host]), self._drawn(chart))
            for host, chart in self._figures.overviews().items()
        ]
        figures = [
            (figure, self._drawn(*study.charts(figure))) for figure in summary.get("figures", ())
        ]
        broken, cannot_run = missing.broken(summary), missing.cannot_run(summary)
        empty = [cell for cell in summary["cells"] if cell["status"] != "ok"]
        broken_cells = sum("broken" in cell or cell["status"] != "skipped" for cell in empty)
        problems = [
            *(each.line("broken") for each in broken[_BROKEN_AT_TOP:]),
            *missing.others(summary),
            *(each.line("cannot run") for each in cannot_run),
        ]
        return environment.get_template("report.html.j2").render(
            run=self._results.run,
            hosts=self._results.hosts,
            several=len({case.host for case in self._analysis.cases}) > 1,
            summary=summary,
            looks=self._figures.looks,
            answers=answers,
            figures=figures,
            claims=study.grouped(summary.get("claims", ())),
            tally=study.tally(summary.get("claims", ())),
            areas=self._sections(),
            flaws=len(flaws(summary)),
            broken=broken[:_BROKEN_AT_TOP],
            more_broken=len(broken[_BROKEN_AT_TOP:]),
            broken_cells=broken_cells,
            skipped_cells=len(empty) - broken_cells,
            cannot_run=missing.stacks_left_out(summary),
            problems=[line for line in problems if self._fits("remarks")],
            flagged=list(self._flagged()),
            notes=[line for line in summary["notes"] if self._fits("remarks")],
            left_out=+self._left_out,
            most=charts.MOST_DOTS,
        )
