"""The summary arranged for readers: what the closing table and the report both show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from testbed.host.names import case_label
from testbed.host.workloads import WORKLOADS

from .reading import case_key

FLAGS = {
    "host-cached": "less than half of the bytes reached the device, so this is a cache's speed",
    "cache-unknown": "the device's counters could not be read, so this may be a cache's speed",
    "not-direct": "direct I/O was asked, but the sandbox does not pass that on to the host",
    "not-evicted": "a cold cache was asked, but the file was read without the device",
    "cpu-cached": "the arrays may be less than four times the CPU's cache, and show its speed",
    "stopped-early": "fewer sandboxes were started than asked, to keep a reserve of memory",
    "mismatch": "the sandbox saw other CPUs, memory or another filesystem than the suite asked for",
    "steal": "a hypervisor took CPU time from the host",
    "swapping": "the host swapped",
    "foreign-load": "other programs were busy on the host",
    "throttling-unknown": "it could not be ruled out that the board throttled",
    "emulated": "the host is emulated, so its speed means nothing",
}
_PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""))
_FRACTIONS = ((1, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n"))


def figure(value: float) -> str:
    """Three significant digits, without an exponent in the usual range."""
    return f"{value:.0f}" if 99.95 <= value < 1e6 else f"{value:#.3g}"


def quantity(value: float, unit: str) -> str:
    if unit in ("1", "%") or not value:
        plain = f"{value:.0f}" if value == int(value) else figure(value)
        return plain if unit == "1" else f"{plain} {unit.removeprefix('1')}"
    scales = _FRACTIONS if unit == "s" else _PREFIXES
    factor, prefix = next((scale for scale in scales if value >= scale[0]), scales[-1])
    return f"{figure(value / factor)} {prefix}{'/s' if unit == '1/s' else unit}"


@dataclass(frozen=True)
class Row:
    """One stack's result for one metric of one case, as text."""

    stack: str
    median: str = ""
    n: str = ""
    ratio: str = ""
    interval: str = ""
    verdict: str = ""
    flags: str = ""
    comparison: Mapping[str, Any] | None = None


@dataclass
class Case:
    host: str
    label: str
    headline: str
    metrics: dict[str, list[Row]] = field(default_factory=dict)
    # By stack, in percent.
    host_cpu: dict[str, Mapping[str, float]] = field(default_factory=dict)
    profiles: dict[str, Mapping[str, float]] = field(default_factory=dict)


def cases(summary: Mapping[str, Any]) -> list[Case]:
    """The cases in which anything was measured, each with its headline metric first."""
    compared = {(case_key(c), c["stack"], c["metric"]): c for c in summary["comparisons"]}
    grouped = defaultdict(list)
    for cell in summary["cells"]:
        grouped[case_key(cell)].append(cell)
    found = []
    for key, cells in grouped.items():
        names = list(dict.fromkeys(name for cell in cells for name in cell["metrics"]))
        if not names:
            continue
        workload = WORKLOADS.get(cells[0]["workload"])
        headline = workload.headline if workload and workload.headline in names else names[0]
        case = Case(cells[0]["host"], case_label(cells[0]), headline)
        case.host_cpu = {cell["stack"]: cell["host_cpu"] for cell in cells if "host_cpu" in cell}
        profiles = (p for p in summary["profiles"] if p.get("categories") and case_key(p) == key)
        case.profiles = {profile["stack"]: profile["categories"] for profile in profiles}
        for name in dict.fromkeys([headline, *names]):
            case.metrics[name] = [
                _row(cell, name, compared.get((key, cell["stack"], name)), summary["baseline"])
                for cell in cells
                if name in cell["metrics"] or name == headline
            ]
        found.append(case)
    return found


def _row(
    cell: Mapping[str, Any], name: str, comparison: Mapping[str, Any] | None, baseline: str
) -> Row:
    metric = cell["metrics"].get(name)
    if metric is None:
        return Row(cell["stack"], verdict="absent" if cell["status"] == "ok" else cell["status"])
    measured = (cell["stack"], quantity(metric["median"], metric["unit"]), str(metric["n"]))
    flags = ", ".join(cell["flags"])
    if comparison is None:
        verdict = "baseline" if cell["stack"] == baseline else "no baseline"
        return Row(*measured, verdict=verdict, flags=flags)
    low, high = comparison["low"], comparison["high"]
    interval = "" if low is None else f"{figure(low)} to {figure(high)}"
    ratio = figure(comparison["ratio"])
    return Row(*measured, ratio, interval, comparison["verdict"], flags, comparison)


def problems(summary: Mapping[str, Any]) -> list[str]:
    """What has no number, and why. Cells that share a reason share a line."""
    lines = [f"{entry['host']}: incomplete: {entry['reason']}" for entry in summary["incomplete"]]
    grouped = defaultdict(list)
    for cell in summary["cells"]:
        status = " or ".join(s for s, count in cell["counts"].items() if count and s != "ok")
        for reason in cell["reasons"]:
            grouped[cell["host"], status, reason].append(cell)
    for (host, status, reason), cells in grouped.items():
        stacks = ", ".join(dict.fromkeys(cell["stack"] for cell in cells))
        labels = list(dict.fromkeys(case_label(cell) for cell in cells))
        what = labels[0] if len(labels) == 1 else f"{len(labels)} cases"
        lines.append(f"{host}: {status}: {stacks} ({what}): {reason}")
    return lines + [
        f"{p['host']}: no profile: {p['stack']} ({case_label(p)}): {p['reason']}"
        for p in summary["profiles"]
        if "reason" in p
    ]


def legend(summary: Mapping[str, Any]) -> list[str]:
    used = {flag for cell in summary["cells"] for flag in cell["flags"]}
    notes = dict.fromkeys(c["note"] for c in summary["comparisons"] if "note" in c)
    lines = [f"{flag}: {meaning}" for flag, meaning in FLAGS.items() if flag in used]
    lines += [f"inconclusive whatever the ratio: {note}" for note in notes]
    return [*lines, *summary["notes"]]
