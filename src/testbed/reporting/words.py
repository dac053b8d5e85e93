"""Formatting numbers and findings as text."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

from testbed.host.common.names import CONTROL
from testbed.results.records import AreaRecord, AreaVerdict, Interval, Summary

from . import missing, rewording

# What each flag of a sample means.
FLAGS = {
    "host-cached": "less than half of the bytes reached the device, so this is a cache's speed",
    "cache-unknown": "the device's counters could not be used, so this may be a cache's speed",
    "not-direct": "the suite asked for direct I/O, but the sandbox does not pass it on to the host",
    "not-evicted": "the suite asked for a cold cache, but the file was not read from the device",
    "cpu-cached": "the data may be under four times the CPU's cache, so this may be its speed",
    "stopped-early": "fewer sandboxes were started than asked, to keep a reserve of memory",
    "mismatch": "the sandbox saw other CPUs, memory or another filesystem than the suite asked for",
    "steal": "a hypervisor took CPU time from the host",
    "swapping": "the host swapped",
    "foreign-load": "other programs were busy on the host",
    "throttling-unknown": "the board may have throttled; its state could not be read reliably",
    "warm": "the board had not cooled to its threshold when the sample began",
    "emulated": "the host is emulated, so its speed means nothing",
}
# An interval that reaches further than this from 1 is given by its ends, and not as a percentage.
_WIDE = 0.5
_PREFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""))
_FRACTIONS = ((1, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n"))


def printable(text: str, keep: str = "") -> str:
    """Replace control characters with spaces, except those in `keep`.

    Text from tools and hosts must not send commands to a terminal, or break an SVG file.
    """
    return "".join(c if c.isprintable() or c in keep else " " for c in text)


def figure(value: float) -> str:
    """Format a number with three significant digits, and no exponent in the usual range."""
    return f"{value:.0f}" if 99.95 <= abs(value) < 1e6 else f"{value:#.3g}"


def scale(value: float, unit: str) -> tuple[float, str]:
    """Choose an SI prefix for a value. Return the factor to divide by, and the prefixed unit."""
    if unit in ("1", "%"):
        return 1, unit.removeprefix("1")
    scales = _FRACTIONS if unit == "s" else _PREFIXES
    fitting = (each for each in scales if abs(value) >= each[0])
    factor, prefix = next(fitting, scales[-1]) if value else (1, "")
    return factor, prefix + unit.removeprefix("1")


def quantity(value: float | None, unit: str) -> str:
    """Format a value with its unit, such as "1.50 MB/s". None gives an empty string."""
    if value is None:
        return ""
    factor, name = scale(value, unit)
    whole = not value or (unit == "1" and value == int(value) and abs(value) < 1e9)
    return f"{int(value) if whole else figure(value / factor)} {name}".strip()


def interval(entry: Interval) -> str:
    """Format a confidence interval as "LOW to HIGH", or as an empty string if there is none."""
    if entry["low"] is None or entry["high"] is None:
        return ""
    return f"{figure(entry['low'])} to {figure(entry['high'])}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


_OPENINGS: dict[AreaVerdict, str] = {
    "worse": "Costs more in",
    "better": "Costs less in",
    "equivalent": "Costs the same in",
    "mixed": "Wins some cases and loses others in",
}


def _with_remarks(text: str, remarks: Sequence[str], area: AreaRecord) -> str:
    if area["left_out"]:
        remarks = [*remarks, f"without {area['left_out']} case(s)"]
    return f"{text} ({', '.join(remarks)})" if remarks else text


def _decided(area: AreaRecord) -> str:
    """Name an area that has a verdict, with its cost if that is better or worse."""
    remarks = []
    if area["verdict"] in ("better", "worse") and area["cost"] is not None:
        remarks.append(f"{figure(area['cost'])}×")
        if "host-cached" in area["flags"]:
            remarks.append("from caches")
    return _with_remarks(area["area"], remarks, area)


def _undecided(area: AreaRecord) -> str:
    """Write the sentence for an inconclusive area, with how large a difference could still be."""
    name, low, high = area["area"][:1].upper() + area["area"][1:], area["low"], area["high"]
    if not area["cases"]:
        return f"{name}: no fair comparison."
    if low is None or high is None:
        extent = "too few samples"
    elif (reach := max(high - 1, 1 - low)) <= _WIDE:
        extent = f"within {math.ceil(100 * reach)}%"
    else:
        extent = f"between {figure(low)}× and {figure(high)}×"
    return _with_remarks(f"{name}: no clear difference", [extent], area) + "."


def _sentences(areas: Sequence[AreaRecord]) -> str:
    """Describe one stack's areas, from the highest cost down."""
    areas = sorted(areas, key=lambda area: -(area["cost"] or 0))
    sentences = []
    for verdict, opening in _OPENINGS.items():
        if names := [_decided(area) for area in areas if area["verdict"] == verdict]:
            sentences.append(f"{opening} {_listed(names)}.")
    sentences += [_undecided(area) for area in areas if area["verdict"] == "inconclusive"]
    return " ".join(sentences)


def answer(areas: Sequence[AreaRecord]) -> dict[str, str]:
    """Describe each stack's costs on one host in a few sentences, which open the report."""
    by_stack: dict[str, list[AreaRecord]] = defaultdict(list)
    for area in areas:
        if not area["stack"].endswith(CONTROL):
            by_stack[area["stack"]].append(area)
    return {stack: _sentences(found) for stack, found in by_stack.items()}


def problems(summary: Summary) -> list[str]:
    """List what has no result and why. Cells with the same reason share a line."""
    return [
        *(each.line("broken") for each in missing.broken(summary)),
        *missing.others(summary),
        *(each.line("cannot run") for each in missing.cannot_run(summary)),
    ]


def legend(summary: Summary) -> list[str]:
    """List the remarks below a run's tables: what its flags mean, and its notes."""
    used = {flag for cell in summary["cells"] for flag in cell["flags"]}
    notes = dict.fromkeys(c["note"] for c in summary["comparisons"] if "note" in c)
    lines = [f"{flag}: {meaning}" for flag, meaning in FLAGS.items() if flag in used]
    lines += [f"inconclusive whatever the ratio: {rewording.reason(note)}" for note in notes]
    return [*lines, *summary["notes"]]
