"""Drawing one series of a history."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from matplotlib import ticker
from matplotlib.axes import Axes

from testbed.results.history_records import RunEntry, Series

from . import differences, history_text, style
from .style import Look

# With more points than this, a series is a plain line.
_MOST_MARKS = 90
_VERDICT_COLOURS = {"worse": "#a84400", "better": "#005a8c"}
_MOST_LABELS = 3


def _time_axis(axes: Axes, runs: Sequence[RunEntry]) -> None:
    """Space the runs evenly, so that several on one day do not hide each other."""
    last = len(runs) - 1
    places = sorted({round(last * n / 3) for n in range(4)})
    times = [history_text.date(runs[place]["started_at"]) for place in places]
    days = [time[:10] for time in times]
    labels = days if len({*days}) == len(days) else [time[5:] for time in times]
    axes.set_xticks(places, [style.short(label) for label in labels], size=8)
    axes.tick_params(bottom=True)
    room = max(0.5, 0.02 * last)
    axes.set_xlim(-room, last + room)


def _cost_axis(axes: Axes, costs: Sequence[float]) -> None:
    # The room keeps the noise of a steady series from filling the chart.
    low, high = min(costs) / 1.12, max(costs) * 1.12
    axes.set(yscale="log", ylim=(low, high))
    style.logarithmic(axes.yaxis, high / low, "×")
    if high / low < 8:
        axes.yaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def draw(
    series: Series,
    runs: Sequence[RunEntry],
    places: Mapping[str, int],
    new_versions: Collection[str],
    look: Look,
) -> Axes:
    """Draw a series' cost against the baseline, with its levels and steps.

    `places` has the index of each run, and `new_versions` the runs that brought a new version.
    """
    points, levels = series["points"], series["levels"]
    xs = [places[point["run"]] for point in points]
    costs = [differences.as_cost(point, series["better"]) for point in points]
    ys = [cost["ratio"] for cost in costs]
    axes = style.frame(1.15, 0.6, right=0.4, top=0.22)
    _time_axis(axes, runs)
    _cost_axis(axes, ys)
    if len(points) > _MOST_MARKS:
        axes.plot(xs, ys, color=look.colour, linewidth=0.6)
    else:
        lows, highs = ([c[end] or c["ratio"] for c in costs] for end in ("low", "high"))
        axes.vlines(xs, lows, highs, color=look.colour, linewidth=1, alpha=0.45)
        axes.plot(xs, ys, look.marker, color=look.colour, markersize=3.5)
    odd = [(x, y) for x, y, p in zip(xs, ys, points, strict=True) if p["outlier"] or p["failed"]]
    if odd:
        axes.plot(*zip(*odd, strict=True), "o", color=style.INK, fillstyle="none", markersize=8)
    for run in new_versions:
        axes.axvline(
            places[run] - 0.5, color="#777777", linestyle=":", linewidth=1.2, gid="version"
        )
    edges = [*(xs[level["start"]] - 0.5 for level in levels), xs[-1] + 0.5]
    heights = [history_text.cost(series, level["ratio"]) for level in levels]
    axes.hlines(heights, edges[:-1], edges[1:], color=style.INK, linewidth=1)
    _steps(axes, edges[1:-1], heights)
    wording = history_text.direction(series)
    style.caption(axes, f"against {style.short(series['baseline'])}; above 1× is {wording.worse}")
    return axes


def _steps(axes: Axes, edges: Sequence[float], heights: Sequence[float]) -> None:
    """Mark each step, and label the newest ones as far as there is room."""
    left, right = axes.get_xlim()
    labelled: list[float] = []
    for edge, before, after in reversed([*zip(edges, heights, heights[1:], strict=False)]):
        verdict = "worse" if after > before else "better"
        colour = _VERDICT_COLOURS[verdict]
        axes.plot([edge, edge], [before, after], color=colour, linewidth=2.2, gid="step")
        if len(labelled) < _MOST_LABELS and all(x - edge > (right - left) / 4 for x in labelled):
            labelled.append(edge)
            text = f"{differences.factor(after / before)}× {verdict}"
            above = axes.get_xaxis_transform()
            axes.text(edge, 1.04, text, transform=above, ha="center", color=colour, size=8.5)
