"""Building a study's part of summary.json."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from statistics import fmean

from testbed.host.model import Figure, RunRecord, Term
from testbed.results.study_records import FigureEntry, FigureRecord, FigureRowRecord, StudySummary

from . import deviations, first_method, joint, verdicts
from .measured import Measured, Missing, Values

# A method's way to find a term's values.
_Lookup = Callable[[Measured, Term], Values]


def _entry(term: Term, scale: float, measured: Measured | None, lookup: _Lookup) -> FigureEntry:
    """Give a term's published and measured value in the unit of its row."""
    try:
        value = fmean(lookup(measured, term).blocks.values()) / scale if measured else None
    except Missing:
        value = None
    published = term["published"] and term["published"] / scale
    return FigureEntry(name=term["name"], published=published, measured=value)


def _figure(figure: Figure, measured: Measured | None, lookup: _Lookup) -> FigureRecord:
    return FigureRecord(
        title=figure["title"],
        doubt=figure["doubt"],
        chart=figure["chart"],
        host=measured.host["host"] if measured else None,
        rows=[
            FigureRowRecord(
                label=row["label"],
                unit=row["unit"],
                entries=[_entry(term, row["scale"], measured, lookup) for term in row["terms"]],
            )
            for row in figure["rows"]
        ],
    )


def of(run: RunRecord, hosts: Sequence[Measured], method: int = 2) -> StudySummary:
    """Judge a study's claims, fill in its figures, and list how each host deviates from it."""
    suite, figures = run["suite"], []
    if method == 1:
        claims, lookup = first_method.claims(suite, hosts), first_method.values
    else:
        claims, lookup = verdicts.of(suite, hosts, run["images"]), _values
    for figure in suite["study"]["figures"]:
        fitting = [h for h in hosts if figure["arch"] in (None, h.host["hardware"]["arch"])]
        figures += [_figure(figure, h, lookup) for h in fitting] or [_figure(figure, None, lookup)]
    found: StudySummary = {
        "reference": suite["study"]["reference"],
        "claims": claims,
        "figures": figures,
        "deviations": [row for host in hosts for row in deviations.of(run, host, method)],
    }
    if method > 1:
        found["statements"] = joint.statements(suite, claims)
        found["conclusions"] = joint.conclusions(suite, claims)
    return found


def _values(measured: Measured, term: Term) -> Values:
    return measured.of(term)
