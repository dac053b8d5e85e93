"""Charts, as SVG."""

from __future__ import annotations

import io
from collections.abc import Sequence

import matplotlib
from matplotlib import ticker
from matplotlib.figure import Figure

from .rows import Row

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555")


def ratios(rows: Sequence[Row], stacks: Sequence[str]) -> str | None:
    """Each stack's ratio to the baseline with its interval, on a logarithmic axis."""
    compared = [row.comparison for row in rows if row.comparison]
    if not compared:
        return None
    # Text from a suite stays text: `$` starts no formula.
    with matplotlib.rc_context({"text.parse_math": False, "svg.hashsalt": "testbed"}):
        figure = Figure(figsize=(7, 0.9 + 0.3 * len(compared)), layout="constrained")
        axes = figure.subplots()
        for line, entry in enumerate(compared):
            colour = _COLOURS[stacks.index(entry["stack"]) % len(_COLOURS)]
            if entry["low"] is not None:
                axes.plot([entry["low"], entry["high"]], [line, line], color=colour, linewidth=2)
            axes.plot(entry["ratio"], line, "o", color=colour)
        values = [1.0, *(entry["ratio"] for entry in compared)]
        ends = [entry[end] for entry in compared for end in ("low", "high") if entry[end]]
        # One very wide interval runs off the chart, and does not squeeze the others.
        left = max(min(values + ends), min(values) / 4) / 1.1
        right = min(max(values + ends), max(values) * 4) * 1.1
        axes.set_xscale("log")
        axes.set_xlim(left, right)
        if right / left < 5:
            axes.xaxis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10]))
        else:
            steps = (1, 2, 5) if right / left < 500 else (1,)
            axes.xaxis.set_major_locator(ticker.LogLocator(subs=steps))
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        axes.axvline(1, color="#333333", linewidth=1, zorder=0)
        axes.set_yticks(range(len(compared)), [entry["stack"] for entry in compared])
        axes.set_ylim(len(compared) - 0.5, -0.5)
        first = compared[0]
        axes.set_xlabel(
            f"{first['metric']} as a multiple of {first['baseline']} ({first['better']} is better)"
        )
        axes.spines[["top", "right"]].set_visible(False)
        buffer = io.StringIO()
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type")))
    return buffer.getvalue()[buffer.getvalue().index("<svg") :]
