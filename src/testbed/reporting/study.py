"""A study for its readers: its claims in groups, and its figures as charts."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from . import style
from .figures import Chart

_Records = Sequence[Mapping[str, Any]]
_VERDICTS = ("reproduced", "contradicted", "inconclusive", "not-run")


def tally(claims: _Records) -> str:
    counts = Counter(claim["verdict"] for claim in claims)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in _VERDICTS)


def grouped(claims: _Records) -> list[dict[str, Any]]:
    """The parts that were split from one claim stand together, and share the causes of not-run."""
    groups = defaultdict(list)
    for claim in claims:
        groups[claim["says"], claim["place"]].append(claim)
    found = []
    for (says, place), parts in groups.items():
        missing = defaultdict(list)
        for claim in (claim for claim in parts if claim["verdict"] == "not-run"):
            missing[claim["reason"]].append(claim)
        found.append(
            {
                **{"says": says, "place": place, "missing": missing},
                "judged": [claim for claim in parts if claim["verdict"] != "not-run"],
                "doubts": list(dict.fromkeys(d for claim in parts for d in claim["doubts"])),
                "unfounded": list(
                    dict.fromkeys(
                        c["id"] for c in parts if c["published_verdict"] == "contradicted"
                    )
                ),
            }
        )
    return found


def _bars(row: Mapping[str, Any]) -> Axes:
    entries = [each for each in row["entries"] if each["published"] or each["measured"]]
    axes = style.lines([each["name"] for each in entries], top=0.29)
    for key, shift, colour in (("published", -0.19, "#c4c8da"), ("measured", 0.19, "#3b3f5c")):
        places = [line + shift for line in range(len(entries))]
        axes.barh(places, [each[key] or 0 for each in entries], 0.38, color=colour, label=key)
    style.legend(axes, 2)
    style.caption(axes, ", ".join(filter(None, (row["label"], row["unit"]))))
    return axes


def _curves(rows: _Records) -> Axes:
    names = [each["name"] for each in rows[0]["entries"]]
    axes = style.frame(2.1, 0.72, top=0.14 + 0.17 * math.ceil(len(names) / 4))
    looks = style.looks(names, names[0])
    for column, name in enumerate(names):
        look: Any = {"color": looks[name].colour, "marker": looks[name].marker}
        measured, published = (
            [row["entries"][column][key] or math.nan for row in rows]
            for key in ("measured", "published")
        )
        axes.plot(measured, **look, linewidth=1, markersize=5, label=style.short(name, 14))
        axes.plot(published, **look, linewidth=0, markersize=7, markerfacecolor="none")
    axes.set_xticks(range(len(rows)), [style.short(row["label"], 10) for row in rows])
    axes.set(ylim=(0, None), xlim=(-0.3, len(rows) - 0.7), ylabel=style.short(rows[0]["unit"]))
    axes.grid()
    style.legend(axes, 4)
    style.caption(axes, "lines: measured; hollow marks: published")
    return axes


def charts(figure: Mapping[str, Any]) -> Iterator[Chart]:
    rows = [row for row in figure["rows"] if any(each["measured"] for each in row["entries"])]
    chart = partial(Chart, figure["host"] or "", figure["title"])
    if rows and figure["chart"] == "curves":
        yield chart("published and measured", partial(_curves, figure["rows"]))
    for row in rows if figure["chart"] == "bars" else ():
        yield chart(row["label"], partial(_bars, row))
