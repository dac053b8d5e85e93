"""A study's part of summary.json."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from . import deviations, verdicts
from .measured import Measured, Missing


def _entry(term: Mapping[str, Any], scale: float, measured: Measured | None) -> dict[str, Any]:
    """In the figure's own unit."""
    try:
        value = measured and fmean(measured.of(term).blocks.values()) / scale
    except Missing:
        value = None
    published = term["published"] and term["published"] / scale
    return {"name": term["name"], "published": published, "measured": value}


def _figure(figure: Mapping[str, Any], measured: Measured | None) -> dict[str, Any]:
    return {
        **{key: figure[key] for key in ("title", "doubt", "chart")},
        "host": measured and measured.host["host"],
        "rows": [
            {
                **{key: row[key] for key in ("label", "unit")},
                "entries": [_entry(term, row["scale"], measured) for term in row["terms"]],
            }
            for row in figure["rows"]
        ],
    }


def of(run: Mapping[str, Any], hosts: Sequence[Measured]) -> dict[str, Any]:
    study, figures = run["suite"]["study"], []
    for figure in study["figures"]:
        fitting = [h for h in hosts if figure["arch"] in (None, h.host["hardware"]["arch"])]
        figures += [_figure(figure, host) for host in fitting] or [_figure(figure, None)]
    return {
        "reference": study["reference"],
        "claims": verdicts.of(run["suite"], hosts),
        "figures": figures,
        "deviations": [row for host in hosts for row in deviations.of(run, host)],
    }
