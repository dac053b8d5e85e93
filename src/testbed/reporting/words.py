"""Figures and findings as text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from testbed.host.common.names import CONTROL

from . import missing

FLAGS = {
    "host-cached": "less than half of the bytes reached the device, so this is a cache's speed",
    "cache-unknown": "the device's counters could not be used, so this may be a cache's speed",
    "not-direct": "direct I/O was asked, but the sandbox does not pass that on to the host",
    "not-evicted": "a cold cache was asked, but the file was read without the device",
    "cpu-cached": "the working set may be under four times the CPU's cache, and show its speed",
    "stopped-early": "fewer sandboxes were started than asked, to keep a reserve of memory",
    "mismatch": "the sandbox saw other CPUs, memory or another filesystem than the suite asked for",
    "steal": "a hypervisor took CPU time from the host",
    "swapping": "the host swapped",
    "foreign-load": "other programs were busy on the host",
    "throttling-unknown": "it could not be ruled out that the board throttled",
    "warm": "the board had not cooled to its threshold when the sample began",
    "emulated": "the host is emulated, so its speed means nothing",
}
_PREFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""))
_FRACTIONS = ((1, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n"))


def printable(text: str, keep: str = "") -> str:
    """Text from tools and hosts must not steer a terminal, nor break an SVG file."""
    return "".join(c if c.isprintable() or c in keep else " " for c in text)


def figure(value: float) -> str:
    """Three significant digits, without an exponent in the usual range."""
    return f"{value:.0f}" if 99.95 <= abs(value) < 1e6 else f"{value:#.3g}"


def scale(value: float, unit: str) -> tuple[float, str]:
    """The factor and the prefixed unit that suit a value."""
    if unit in ("1", "%"):
        return 1, unit.removeprefix("1")
    scales = _FRACTIONS if unit == "s" else _PREFIXES
    fitting = (each for each in scales if abs(value) >= each[0])
    factor, prefix = next(fitting, scales[-1]) if value else (1, "")
    return factor, prefix + unit.removeprefix("1")


def quantity(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    factor, name = scale(value, unit)
    whole = not value or (unit == "1" and value == int(value) and abs(value) < 1e9)
    return f"{int(value) if whole else figure(value / factor)} {name}".strip()


def interval(entry: Mapping[str, Any]) -> str:
    return "" if entry["low"] is None else f"{figure(entry['low'])} to {figure(entry['high'])}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


_OPENINGS = {
    "worse": "Costs more in",
    "better": "Costs less in",
    "equivalent": "Costs the same in",
    "mixed": "Wins some cases and loses others in",
    "inconclusive": "The samples do not tell for",
}


def answer(areas: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """For one host, each stack's costs in a few sentences."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for entry in sorted(areas, key=lambda entry: -(entry["cost"] or 0)):
        sized = entry["verdict"] in ("better", "worse")
        remarks = [f"{figure(entry['cost'])}×"] if sized else []
        remarks += ["from caches"] * (sized and "host-cached" in entry["flags"])
        remarks += ["no fair comparison"] * (not entry["cases"])
        remarks += [f"without {entry['left_out']} case(s)"] * bool(
            entry["cases"] and entry["left_out"]
        )
        text = entry["area"] + f" ({', '.join(remarks)})" * bool(remarks)
        found[entry["stack"]][entry["verdict"]].append(text)
    return {
        stack: " ".join(
            f"{start} {_listed(found[stack][verdict])}."
            for verdict, start in _OPENINGS.items()
            if found[stack][verdict]
        )
        for stack in dict.fromkeys(entry["stack"] for entry in areas)
        if not stack.endswith(CONTROL)
    }


def problems(summary: Mapping[str, Any]) -> list[str]:
    """What has no number, and why. Cells that share a reason share a line."""
    return [
        *(each.line("broken") for each in missing.broken(summary)),
        *missing.others(summary),
        *(each.line("cannot run") for each in missing.cannot_run(summary)),
    ]


def legend(summary: Mapping[str, Any]) -> list[str]:
    used = {flag for cell in summary["cells"] for flag in cell["flags"]}
    notes = dict.fromkeys(c["note"] for c in summary["comparisons"] if "note" in c)
    lines = [f"{flag}: {meaning}" for flag, meaning in FLAGS.items() if flag in used]
    lines += [f"inconclusive whatever the ratio: {note}" for note in notes]
    return [*lines, *summary["notes"]]
