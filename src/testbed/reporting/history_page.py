"""The page of `testbed history`: one HTML file that needs no network and no script."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from testbed.host.common.errors import Refusal
from testbed.results.history_records import History, Series, SeriesName, VersionChange

from . import differences, history_chart, history_text, style, titles

# Beyond these, the page names what it leaves out. Series with a change get the first charts.
MOST_CHARTS, MOST_EVENTS, MOST_RUNS = 120, 40, 100


class Panel(NamedTuple):
    """One series on the page."""

    anchor: str
    stack: str
    # Its present level, and its noise.
    level: str
    # None if the page has no room for it.
    chart: str | None


def _identity(name: SeriesName) -> tuple[str, ...]:
    return name["host"], titles.of_case(name), name["metric"], name["stack"], name["baseline"]


def _level(series: Series) -> str:
    cost = history_text.cost(series, series["levels"][-1]["ratio"])
    text = differences.phrase(cost, history_text.direction(series), "×")
    count = len(series["points"])
    if count < 4:
        return f"{text}, in {count} run(s)"
    return f"now {text}; {count} runs, noise {series['noise']:.0%}"


def _new_versions(series: Series, versions: Sequence[VersionChange]) -> set[str]:
    """The runs that brought a new version to the series' host, stack or baseline."""
    starts: tuple[str, ...] = ("kernel.", "hardware.")
    starts += tuple(
        f"{series[key]}.{role}." for key in ("stack", "baseline") for role in ("runtime", "engine")
    )
    return {
        v["run"] for v in versions if v["host"] == series["host"] and v["what"].startswith(starts)
    }


def _sections(history: History, anchors: Mapping[tuple[str, ...], str]) -> dict[str, list[Panel]]:
    every, runs = history["series"], history["runs"]
    places = {run["run"]: number for number, run in enumerate(runs)}
    looks = style.looks([*dict.fromkeys(series["stack"] for series in every)], "")

    def recency(series: Series) -> tuple[bool, int]:
        start = series["levels"][-1]["start"]
        return start > 0, places[series["points"][start or -1]["run"]]

    charted = {*map(_identity, sorted(every, key=recency, reverse=True)[:MOST_CHARTS])}
    sections: dict[str, list[Panel]] = defaultdict(list)
    for series in every:
        chart = None
        if _identity(series) in charted:
            versions = sorted(_new_versions(series, history["versions"]))
            look = looks[series["stack"]]
            draw = partial(history_chart.draw, series, runs, places, versions, look)
            text = style.save(draw, "svg").decode()
            chart = text[text.index("<svg") :]
        title = f"{series['host']}: {series['metric']} in {titles.of_case(series)}"
        panel = Panel(anchors[_identity(series)], series["stack"], _level(series), chart)
        sections[title].append(panel)
    return sections


def _versions(history: History) -> Iterator[tuple[str, list[str]]]:
    groups: dict[tuple[str, str], list[VersionChange]] = defaultdict(list)
    for each in history["versions"]:
        groups[each["run"], each["host"]].append(each)
    for (_, host), found in reversed(groups.items()):
        yield f"{history_text.date(found[0]['started_at'])} on {host}", history_text.facts(found)


def render(history: History, runs_folder: str) -> str:
    """Return the whole page as HTML. `runs_folder` is the path from the page to the runs."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    anchors = {_identity(series): f"series-{n}" for n, series in enumerate(history["series"], 1)}
    environment.filters.update(anchor=lambda name: anchors[_identity(name)])
    return environment.get_template("history.html.j2").render(
        history=history,
        link=lambda run: quote(f"{runs_folder}/{run}/report.html", errors="replace"),
        text=history_text,
        events=history_text.events(history),
        sections=_sections(history, anchors),
        versions=list(_versions(history)),
        most_events=MOST_EVENTS,
        most_runs=MOST_RUNS,
    )


def write(history: History, results_dir: Path, page: Path) -> None:
    """Write the page, with links to the reports of the runs in `results_dir`."""
    text = render(history, os.path.relpath(results_dir.resolve(), page.parent.resolve()))
    try:
        page.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise Refusal(f"cannot write {page} ({error.strerror}); choose another --output") from error
