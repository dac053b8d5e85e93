"""Building a study's part of summary.json."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from testbed.host.model import Figure, RunRecord, Term
from testbed.results.study_records import FigureEntry, FigureRecord, FigureRowRecord, StudySummary

from . import deviations, verdicts
from .measured import Measured, Missing


def _entry(term: Term, scale: float, measured: Measured | None) -> FigureEntry:
    """Give a term's published and measured value in the unit of its row."""
    try:
        value = fmean(measured.of(term).blocks.values()) / scale if measured else None
    except Missing:
        value = None
    published = term["published"] and term["published"] / scale
    return FigureEntry(name=term["name"], published=published, measured=value)


def _figure(figure: Figure, measured: Measured | None) -> FigureRecord:
    return FigureRecord(
        title=figure["title"],
        doubt=figure["doubt"],
        chart=figure["chart"],
        host=measured.host["host"] if measured else None,
        rows=[
            FigureRowRecord(
                label=row["label"],
                unit=row["unit"],
                entries=[_entry(term, row["scale"], measured) for term in row["terms"]],
            )
            for row in figure["rows"]
        ],
    )


def of(run: RunRecord, hosts: Sequence[Measured], method: int = 2) -> StudySummary:
    """Judge a study's claims, fill in its figures, and list how each host deviates from it."""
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
