"""A paper's figures as charts.

`grouped` and `tally` remain for other people's programs. The report uses `study_findings`.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypedDict

from matplotlib.axes import Axes

from testbed.results.study_records import ClaimRecord, ClaimVerdict, FigureRecord, FigureRowRecord

from . import style
from .figures import Chart

_VERDICTS: tuple[ClaimVerdict, ...] = ("reproduced", "contradicted", "inconclusive", "not-run")


class ClaimGroup(TypedDict):
    """The claims that were split from one statement of a paper."""

    says: str
    place: str
    # Those that were not run, by reason.
    missing: dict[str | None, list[ClaimRecord]]
    # All the others.
    judged: list[ClaimRecord]
    doubts: list[str]
    # The ids of those that the paper's own numbers contradict.
    unfounded: list[str]


def tally(claims: Sequence[ClaimRecord]) -> str:
    """Count the claims with each verdict, in one line."""
    counts = Counter(claim["verdict"] for claim in claims)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in _VERDICTS)


def grouped(claims: Sequence[ClaimRecord]) -> list[ClaimGroup]:
    """Group claims by the statement of the paper that they test."""
    groups = defaultdict(list)
    for claim in claims:
        groups[claim["says"], claim["place"]].append(claim)
    found = []
    for (says, place), parts in groups.items():
        missing = defaultdict(list)
        for claim in (claim for claim in parts if claim["verdict"] == "not-run"):
            missing[claim["reason"]].append(claim)
        unfounded = (c["id"] for c in parts if c["published_verdict"] == "contradicted")
        found.append(
            ClaimGroup(
                says=says,
                place=place,
                missing=missing,
                judged=[claim for claim in parts if claim["verdict"] != "not-run"],
                doubts=list(dict.fromkeys(d for claim in parts for d in claim["doubts"])),
                unfounded=list(dict.fromkeys(unfounded)),
            )
        )
    return found


def _bars(row: FigureRowRecord) -> Axes:
    entries = [each for each in row["entries"] if each["published"] or each["measured"]]
    axes = style.lines([each["name"] for each in entries], top=0.29)
    for label, values, shift, colour in (
        ("published", [each["published"] or 0 for each in entries], -0.19, "#c4c8da"),
        ("measured", [each["measured"] or 0 for each in entries], 0.19, "#3b3f5c"),
    ):
        positions = [line + shift for line in range(len(entries))]
        axes.barh(positions, values, 0.38, color=colour, label=label)
    style.legend(axes, 2)
    style.caption(axes, ", ".join(filter(None, (row["label"], row["unit"]))))
    return axes


def _curves(rows: Sequence[FigureRowRecord]) -> Axes:
    names = [each["name"] for each in rows[0]["entries"]]
    axes = style.frame(2.1, 0.72, top=0.14 + 0.17 * math.ceil(len(names) / 4))
    looks = style.looks(names, names[0])
    for column, name in enumerate(names):
        plot = partial(axes.plot, color=looks[name].colour, marker=looks[name].marker)
        entries = [row["entries"][column] for row in rows]
        measured = [each["measured"] or math.nan for each in entries]
        published = [each["published"] or math.nan for each in entries]
        plot(measured, linewidth=1, markersize=5, label=style.short(name, 14))
        plot(published, linewidth=0, markersize=7, markerfacecolor="none")
    axes.set_xticks(range(len(rows)), [style.short(row["label"], 10) for row in rows])
    axes.set(ylim=(0, None), xlim=(-0.3, len(rows) - 0.7), ylabel=style.short(rows[0]["unit"]))
    axes.grid()
    style.legend(axes, 4)
    style.caption(axes, "lines: measured; hollow marks: published")
    return axes


def charts(figure: FigureRecord) -> Iterator[Chart]:
    """Yield the charts of a paper's figure, with the measured values beside the published."""
    rows = [row for row in figure["rows"] if any(each["measured"] for each in row["entries"])]
    chart = partial(Chart, figure["host"] or "", figure["title"])
    if rows and figure["chart"] == "curves":
        yield chart("published and measured", partial(_curves, figure["rows"]))
    elif figure["chart"] == "bars":
        for row in rows:
            yield chart(row["label"], partial(_bars, row))
