"""What has no number and why, as text. Each reason is told once, with all that share it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from testbed.host.common.names import case_label
from testbed.host.runner.skipping import gist
from testbed.results import gaps
from testbed.results.gaps import Gap


class Finding(NamedTuple):
    hosts: str
    status: str
    # The stacks, and in how many cases.
    what: str
    reason: str

    def line(self, label: str = "") -> str:
        return f"{self.hosts}: {label or self.status}: {self.what}: {self.reason}"


def _findings(found: Iterable[Gap]) -> list[Finding]:
    """Hosts that lack the same for the same reason share one."""
    alike: dict[tuple[str, str, str], list[Gap]] = defaultdict(list)
    for gap in found:
        cases = gap["cases"][0] if len(gap["cases"]) == 1 else f"{len(gap['cases'])} cases"
        alike[gap["status"], f"{', '.join(gap['stacks'])} ({cases})", gist(gap["reason"])].append(
            gap
        )
    return [
        Finding(", ".join(gap["host"] for gap in group), status, what, group[0]["reason"])
        for (status, what, _), group in alike.items()
    ]


def broken(summary: Mapping[str, Any]) -> list[Finding]:
    """What should have run, and has no number."""
    return [
        each
        if each.status == "skipped"
        else each._replace(reason=f"samples {each.status}, and none is ok: {each.reason}")
        for each in _findings(summary.get("broken", ()))
    ]


def cannot_run(summary: Mapping[str, Any]) -> list[Finding]:
    return _findings(summary.get("cannot_run", ()))


def others(summary: Mapping[str, Any]) -> list[str]:
    """Damage, lost samples of cells that have a number, and the skipped cells of older runs."""
    lines = [f"{entry['host']}: incomplete: {entry['reason']}" for entry in summary["incomplete"]]
    lines += [f"damaged: {message}" for message in summary["damage"]]
    sorted_out = {gap["host"] for gap in summary.get("cannot_run", ())}
    rest = []
    for cell in summary["cells"]:
        if cell["status"] == "skipped":
            told = "broken" in cell or cell["host"] in sorted_out
        else:
            told = cell["status"] != "ok" and "broken" in summary
        if not told:
            status = " or ".join(s for s, count in cell["counts"].items() if count and s != "ok")
            where = (cell["host"], cell["stack"], case_label(cell), status)
            rest += [(*where, reason) for reason in cell["reasons"]]
    rest += [
        (profile["host"], profile["stack"], case_label(profile), "no profile", profile["reason"])
        for profile in summary["profiles"]
        if "reason" in profile
    ]
    return lines + [each.line() for each in _findings(gaps.grouped(rest))]


def stacks_left_out(summary: Mapping[str, Any]) -> dict[str, list[str]]:
    """By host, the stacks that it cannot run at all, and how many cells of the others."""
    hosts = dict.fromkeys(gap["host"] for gap in summary.get("cannot_run", ()))
    found = {}
    for host in hosts:
        cells = [cell for cell in summary["cells"] if cell["host"] == host]
        planned = {c["stack"] for c in cells if c["status"] != "skipped" or "broken" in c}
        found[host] = list(dict.fromkeys(c["stack"] for c in cells if c["stack"] not in planned))
        count = sum(
            c["stack"] in planned and c["status"] == "skipped" and "broken" not in c for c in cells
        )
        if count:
            found[host].append(f"{count} cell(s){' of other stacks' if found[host] else ''}")
    return found
