"""Drawing each kind of chart with Matplotlib. `figures` decides which ones a run gets."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from matplotlib import ticker
from matplotlib.axes import Axes

from testbed.host.common import units
from testbed.results.cells import Cell
from testbed.results.records import AreaRecord

from . import style, words
from .style import Look

Looks = Mapping[str, Look]
# The most samples of one cell that are drawn.
MOST_DOTS = 30
# The colour and hatching of each segment of a stacked bar. No stack has these colours.
_SEGMENTS = (
    ("#3b3f5c", ""),
    ("#9aa0b8", ""),
    ("#ffffff", "////"),
    ("#6b5b3e", ""),
    ("#dccfa8", ""),
    ("#ffffff", "...."),
    ("#e3e3e3", ""),
)


def _dots(cell: Cell, metric: str) -> list[float]:
    """Pick values to draw, evenly spaced in sorted order and including both extremes."""
    values = sorted(cell.values(metric).values())
    if len(values) <= MOST_DOTS:
        return values
    return [values[n * (len(values) - 1) // (MOST_DOTS - 1)] for n in range(MOST_DOTS)]


def _mark(axes: Axes, look: Look, x: float, y: float, solid: bool = True) -> None:
    face = look.colour if solid else "white"
    axes.plot(x, y, look.marker, color=look.colour, markerfacecolor=face, markersize=6, zorder=3)


def overview(
    areas: Sequence[AreaRecord], every: Sequence[AreaRecord], looks: Looks, base: str
) -> Axes:
    """Draw each stack's cost in each area on one host, against the baseline `base`.

    `every` has the areas of all hosts, so that their charts get the same axis.
    """
    # A string is the heading of an area.
    rows: list[str | AreaRecord] = []
    for area in dict.fromkeys(entry["area"] for entry in areas):
        rows += [area, *(entry for entry in areas if entry["area"] == area)]
    axes = style.lines([row if isinstance(row, str) else row["stack"] for row in rows], right=0.7)
    costs = [1, *(entry["cost"] for entry in every if entry["cost"])]
    ends = [*costs, *(end for entry in every for end in (entry["low"], entry["high"]) if end)]
    # One very wide interval runs off the chart, and does not squeeze the others.
    left, right = max(min(ends), min(costs) / 2) / 1.1, min(max(ends), max(costs) * 2) * 1.1
    axes.set_xscale("log")
    axes.set_xlim(left, right)
    style.logarithmic(axes.xaxis, right / left, "×")
    axes.axvline(1, color=style.INK, linewidth=1, zorder=1)
    for line, (row, label) in enumerate(zip(rows, axes.get_yticklabels(), strict=True)):
        if isinstance(row, str):
            label.set(weight="bold")
            continue
        look, text = looks[row["stack"]], "none"
        if row["cost"]:
            if row["low"] and row["high"]:
                axes.plot([row["low"], row["high"]], [line, line], color=look.colour, linewidth=2)
            _mark(axes, look, row["cost"], line, row["verdict"] not in ("inconclusive", "mixed"))
            text = f"{words.figure(row['cost'])}×"
            if row["left_out"]:
                text += "*"
        axes.text(1.03, line, text, transform=axes.get_yaxis_transform(), va="center", size=8.5)
    style.caption(axes, f"cost as a multiple of {style.short(base)} (lower is better)")
    return axes


def samples(cells: Sequence[Cell], metric: str, looks: Looks) -> Axes:
    """Draw each cell's samples of one metric as ticks, above their mean and its interval."""
    unit, better = cells[0].case.kinds[metric]
    shown = [(cell, found) for cell in cells if (found := cell.described(metric))]
    most = max(found["max"] for _, found in shown)
    reach = min(max(found["high"] or most for _, found in shown), 1.5 * most)
    factor, name = words.scale(most, unit)
    axes = style.lines([cell.name for cell, _ in shown])
    for line, (cell, found) in enumerate(shown):
        look, dots = looks[cell.stack], [value / factor for value in _dots(cell, metric)]
        # One path for all of them, which a browser draws far sooner than as many markers.
        ticks = [x for x in dots for _ in range(3)], [line - 0.36, line - 0.1, math.nan] * len(dots)
        axes.plot(*ticks, color=look.colour, linewidth=1, solid_capstyle="butt")
        if found["low"] is not None and found["high"] is not None:
            ends = [found["low"] / factor, found["high"] / factor]
            axes.plot(ends, [line + 0.12] * 2, color=look.colour, linewidth=1.8)
        _mark(axes, look, found["mean"] / factor, line + 0.12)
    least = min(0, *(found["min"] for _, found in shown))
    axes.set_xlim(1.05 * least / factor, 1.05 * max(most, reach, 0) / factor or 1)
    quantity = f"{style.short(metric)}, {name}" if name else style.short(metric)
    style.caption(axes, f"{quantity} ({better} is better)")
    return axes


def stacked(parts: Mapping[str, Mapping[str, float]], unit: str, what: str) -> Axes:
    """Draw one stacked bar for each stack.

    `parts` has each stack's segments by name. `what` is the caption, with {} for the unit.
    """
    names = [*dict.fromkeys(name for each in parts.values() for name in each)]
    columns = 2 if max(map(len, names)) > 12 else 3 if len(names) == 6 else 5
    factor, prefixed = words.scale(max(sum(each.values()) for each in parts.values()), unit)
    axes = style.lines([*parts], top=0.12 + 0.17 * math.ceil(len(names) / columns))
    starts = [0.0] * len(parts)
    for index, name in enumerate(names):
        widths = [each.get(name, 0) / factor for each in parts.values()]
        colour, hatch = _SEGMENTS[index % len(_SEGMENTS)]
        axes.barh(
            range(len(parts)),
            widths,
            0.7,
            starts,
            label=style.short(name),
            color=colour,
            hatch=hatch,
            edgecolor="#555555",
            linewidth=0.4,
        )
        starts = [start + width for start, width in zip(starts, widths, strict=True)]
    axes.set_xlim(0, 1.03 * max(starts) or 1)
    style.legend(axes, columns)
    style.caption(axes, what.format(prefixed))
    return axes


def _curves(stacks: Sequence[str], label: str) -> Axes:
    axes = style.frame(2.1, 0.72, top=0.14 + 0.17 * math.ceil(len(stacks) / 2))
    axes.grid()
    axes.set_ylabel(label)
    return axes


def against_block_size(by_size: Mapping[int, Sequence[Cell]], looks: Looks) -> Axes:
    """Draw each stack's bandwidth against the block size, on logarithmic axes."""
    points = [
        (size, cell, found)
        for size in sorted(by_size)
        for cell in by_size[size]
        if (found := cell.described("bandwidth"))
    ]
    stacks = [*dict.fromkeys(cell.stack for _, cell, _ in points)]
    least, most = min(f["min"] for *_, f in points), max(f["max"] for *_, f in points)
    factor, name = words.scale(least, "B/s")
    axes = _curves(stacks, f"bandwidth, {name}")
    for index, stack in enumerate(stacks):
        # Side by side, so that no stack hides another.
        look, shift = looks[stack], 1.035 ** (index - (len(stacks) - 1) / 2)
        own = [(size * shift, cell, found) for size, cell, found in points if cell.stack == stack]
        means = ([x for x, *_ in own], [found["mean"] / factor for *_, found in own])
        axes.plot(
            *means, marker=look.marker, color=look.colour, ms=5, lw=1, label=style.short(stack)
        )
        for x, cell, found in own:
            dots = [value / factor for value in _dots(cell, "bandwidth")]
            axes.plot([x] * len(dots), dots, "_", color=look.colour, markersize=8)
            if found["low"] is not None and found["high"] is not None:
                ends = [max(found["low"], least / 10) / factor, found["high"] / factor]
                axes.plot([x, x], ends, color=look.colour, linewidth=1.8)
    axes.set(xscale="log", yscale="log", ylim=(least / factor / 1.4, most / factor * 1.4))
    style.logarithmic(axes.yaxis, 2 * most / least)
    axes.set_xticks(sorted(by_size), [units.size(size) for size in sorted(by_size)])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    style.legend(axes, 2)
    style.caption(axes, "block size")
    return axes


def memory_over_time(cells: Sequence[Cell], looks: Looks) -> Axes:
    """Draw how the host's memory use grew during the first samples of a `density` case."""
    runs = [
        (cell.stack, sample.evidence["series"])
        for cell in cells
        for sample in cell.ok[:5]
        if "series" in sample.evidence
    ]
    factor, name = words.scale(max(s[0]["available"] - s[-1]["available"] for _, s in runs), "B")
    stacks = dict.fromkeys(stack for stack, _ in runs)
    axes = _curves([*stacks], f"memory taken, {name}")
    labelled: set[str] = set()
    for stack, series in runs:
        look, times = looks[stack], [point["time"] for point in series]
        taken = [(series[0]["available"] - point["available"]) / factor for point in series]
        # The legend names each stack once.
        label = None if stack in labelled else style.short(stack)
        labelled.add(stack)
        axes.plot(
            times,
            taken,
            color=look.colour,
            marker=look.marker,
            markevery=[-1],
            lw=1,
            ms=5,
            label=label,
        )
        swap = [(point["swap"] - series[0]["swap"]) / factor for point in series]
        if any(swap):
            axes.plot(times, swap, "--", color=look.colour, linewidth=1)
    axes.set_xlim(left=0)
    style.legend(axes, 2)
    style.caption(axes, "seconds since the first start (dashed: swap)")
    return axes
