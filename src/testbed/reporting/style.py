"""What all charts share: their size, each stack's colour and marker, and how they are saved."""

from __future__ import annotations

import io
import itertools
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from testbed.host.common.names import CONTROL

from .words import printable

# Okabe and Ito's colours, which colour-blind readers can distinguish. The markers are for print.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9")
_MARKERS = (("s", "■"), ("D", "◆"), ("^", "▲"), ("v", "▼"), ("P", "✚"), ("X", "✖"), ("*", "★"))
INK, FAINT = "#222222", "#dddddd"
# In inches: a column of a paper, or the width of a phone.
WIDTH, LINE = 4.6, 0.24
# In characters, for the usual size of text and for small print.
_LONGEST, _LONGEST_SMALL = 26, 32
_SETTINGS: Any = {
    # Text from a suite stays text: `$` starts no formula.
    "text.parse_math": False,
    "svg.hashsalt": "testbed",
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": "#777777",
    "xtick.bottom": False,
    "ytick.left": False,
    "grid.color": FAINT,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


class Look(NamedTuple):
    """How a stack is drawn in every chart and table."""

    colour: str
    # Matplotlib's code for its marker, and the same shape as a character for HTML.
    marker: str
    glyph: str


def looks(stacks: Sequence[str], baseline: str) -> dict[str, Look]:
    """Assign a colour and a marker to each stack. The baseline is always a black circle."""
    found = {baseline: Look(INK, "o", "●"), baseline + CONTROL: Look("#888888", "o", "●")}
    for index, stack in enumerate(stack for stack in stacks if stack not in {*found}):
        found[stack] = Look(_COLOURS[index % len(_COLOURS)], *_MARKERS[index % len(_MARKERS)])
    return found


def short(text: str, longest: int = _LONGEST) -> str:
    """Cut a label to at most `longest` characters, and make it printable."""
    return printable(text if len(text) <= longest else f"{text[: longest - 1]}…")


def ending(stack: str) -> str:
    """Cut a stack's name for a legend. The stacks of a sweep differ only at their ends."""
    return printable(stack if len(stack) <= _LONGEST else f"…{stack[1 - _LONGEST :]}")


def _folded(label: str) -> str:
    """Fit a label into two lines of small print, and keep its end."""
    rows = textwrap.wrap(printable(label), _LONGEST_SMALL) or [""]
    if len(rows) > 2:
        rows[1:] = [f"…{printable(label)[1 - _LONGEST_SMALL :]}"]
    return "\n".join(rows)


def frame(height: float, left: float, right: float = 0.15, top: float = 0.08) -> Axes:
    """Make an empty chart. The height and the margins are in inches.

    The margins are fixed, since fitting them to the text would take ten times as long.
    """
    figure = Figure(figsize=(WIDTH, height + top + 0.48))
    whole = figure.get_figheight()
    return figure.add_axes((left / WIDTH, 0.48 / whole, 1 - (left + right) / WIDTH, height / whole))


def lines(labels: Sequence[str], right: float = 0.15, top: float = 0.08) -> Axes:
    """Make an empty chart with one row for each label, from the top down."""
    is_long = [len(label) > _LONGEST for label in labels]
    # A short bold word is wider than its count of letters suggests.
    longest = min(max(11, *map(len, labels)), _LONGEST)
    axes = frame(LINE * (len(labels) + 0.2), 0.15 + 0.075 * longest, right, top)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_yticks(range(len(labels)), [_folded(label) for label in labels])
    for tick in itertools.compress(axes.get_yticklabels(), is_long):
        tick.set(size=7, linespacing=1)
    axes.spines.left.set_visible(False)
    axes.grid(axis="x")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    return axes


def caption(axes: Axes, text: str) -> None:
    """Write a caption under the horizontal axis. It may use the chart's whole width."""
    axes.figure.text(
        0.985,
        0.07 * axes.figure.dpi / axes.figure.bbox.height,
        short(text, 70),
        ha="right",
        size=8.5,
    )


def legend(axes: Axes, columns: int) -> None:
    """Add a legend above the chart."""
    axes.figure.legend(loc="upper left", ncols=columns, borderaxespad=0.1, columnspacing=1.2)


def logarithmic(axis: Axis, span: float, suffix: str = "") -> None:
    """Set the ticks of a logarithmic axis whose ends differ by the factor `span`."""
    if span < 4:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        axis.set_major_locator(
            ticker.LogLocator(subs=(1, 2, 5) if span < 120 else (1,), numticks=7)
        )
    axis.set_major_formatter(ticker.StrMethodFormatter(f"{{x:g}}{suffix}"))
    axis.set_minor_locator(ticker.NullLocator())


def save(draw: Callable[[], Axes], kind: str) -> bytes:
    """Draw a chart, and return it as an `svg` or `pdf` file. The bytes are reproducible."""
    buffer = io.BytesIO()
    undated = ("Date", "Creator", "Type", "Format") if kind == "svg" else ("CreationDate",)
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # In SVG the reader's own fonts draw the text.
        warnings.filterwarnings("ignore" if kind == "svg" else "default", "Glyph .* missing")
        figure = draw().figure
        assert isinstance(figure, Figure)
        figure.savefig(buffer, format=kind, metadata=dict.fromkeys(undated))
    return buffer.getvalue().replace(b"'DejaVu Sans', sans", b"'DejaVu Sans', Verdana, sans")
