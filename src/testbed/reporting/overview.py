"""The table of stacks by area, which ends the terminal's output and opens the report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from testbed.host.common.names import CONTROL
from testbed.results.cells import Cell
from testbed.results.records import AreaRecord, Ratio
from testbed.results.samples import Case
from testbed.results.summary import Analysis

from . import differences, titles
from .differences import Direction

_SLIGHT = 1.2


class Topic(NamedTuple):
    """How an area is worded."""

    title: str
    words: Direction


@dataclass(frozen=True)
class Standing:
    """How one stack does in one area: an entry of the table."""

    # None if the stack or the baseline measured nothing in the area.
    record: AreaRecord | None
    words: Direction
    # The number of samples that count against the stack, and against the baseline.
    failed: int = 0
    baseline_failed: int = 0
    broken: bool = False

    @property
    def cost(self) -> Ratio | None:
        """The cost with its interval, or None without a fair comparison."""
        record = self.record
        if not record or record["cost"] is None:
            return None
        return Ratio(ratio=record["cost"], low=record["low"], high=record["high"])

    @property
    def kind(self) -> str:
        """The area's verdict, or else `failed`, `broken`, `absent`, `unsure` or `unfair`.

        `unsure` means that the baseline's failures leave it without a verdict.
        """
        if self.failed:
            return "failed"
        if not self.record:
            return "broken" if self.broken else "absent"
        if self.record["verdict"] != "inconclusive":
            return self.record["verdict"]
        if self.baseline_failed:
            return "unsure"
        return "inconclusive" if self.cost else "unfair"

    @property
    def partial(self) -> bool:
        """Whether a figure is shown that leaves out some of the area's cases."""
        has_figure = self.kind not in ("failed", "unsure", "unfair")
        return bool(self.record and self.record["left_out"] and has_figure)

    @property
    def is_slight(self) -> bool:
        """Whether its verdict rests on a difference so small that it needs no emphasis."""
        cost = self.cost
        is_decided = self.kind in ("better", "worse")
        return bool(is_decided and cost and max(cost["ratio"], 1 / cost["ratio"]) < _SLIGHT)

    def text(self, times: str = " times") -> str:
        """Describe the standing in two or three words."""
        kind, cost = self.kind, self.cost
        if kind == "failed":
            return f"{self.failed} failed"
        if cost and kind in ("better", "worse"):
            return differences.phrase(cost["ratio"], self.words, times)
        if cost and kind == "inconclusive":
            if percent := differences.within(cost):
                return f"within {percent}%"
            return f"{differences.phrase(cost['ratio'], self.words, times)}?"
        return {"equivalent": "same", "absent": "-", "unsure": "no verdict"}.get(kind, kind)

    @property
    def detail(self) -> str:
        """What the report adds to `text` in small print."""
        kind, cost = self.kind, self.cost
        if kind == "unsure":
            return "the baseline failed"
        if not cost or not self.record or kind == "mixed":
            return ""
        if kind == "failed":
            is_worse = self.record["verdict"] == "worse"
            return f"the rest {differences.phrase(cost['ratio'], self.words)}" if is_worse else ""
        if kind == "equivalent" or (kind == "inconclusive" and differences.within(cost)):
            return "open" if kind == "inconclusive" else ""
        interval = differences.span(cost, self.words, "×") or "a single block"
        return f"open: {interval}" if kind == "inconclusive" else interval


class Overview(NamedTuple):
    """One host's table."""

    host: str
    # By area.
    topics: dict[str, Topic]
    # By stack, and then by area. The baseline has a row only if it failed.
    rows: dict[str, dict[str, Standing]]


def direction(case: Case, metric: str) -> Direction:
    """Choose the words for one metric of a case."""
    return differences.direction(case.fields["workload"], metric, *case.kinds[metric])


def _topic(area: str, cases: Sequence[Case]) -> Topic:
    found = {direction(case, case.headline) for case in cases if case.headline}
    return Topic(titles.of_area(area, cases), found.pop() if len(found) == 1 else differences.COST)


def topics(analysis: Analysis) -> dict[str, Topic]:
    """Return the wording of each area of a run."""
    cases = defaultdict(list)
    for case in analysis.cases:
        cases[case.area].append(case)
    return {area: _topic(area, each) for area, each in cases.items()}


def _failures(cells: Sequence[Cell]) -> int:
    return sum(len(cell.failures) for cell in cells)


def of(analysis: Analysis) -> list[Overview]:
    """Build the table of each host on which a stack was compared with the baseline."""
    records = {(r["host"], r["area"], r["stack"]): r for r in analysis.summary["areas"]}
    cells: dict[tuple[str, str, str], list[Cell]] = defaultdict(list)
    for case, each in analysis.cases.items():
        for cell in each:
            cells[case.host, case.area, cell.stack].append(cell)
    every, found = topics(analysis), []
    for host in dict.fromkeys(host for host, _, _ in records):
        areas = dict.fromkeys(area for name, area, _ in records if name == host)
        rows = {}
        for stack in analysis.stacks:
            row = {}
            for area in areas:
                own = cells[host, area, stack]
                row[area] = Standing(
                    records.get((host, area, stack)),
                    every[area].words,
                    failed=_failures(own),
                    baseline_failed=_failures(cells[host, area, analysis.baseline]),
                    broken=any(not c.ok and (c.broken or c.status != "skipped") for c in own),
                )
            if not stack.endswith(CONTROL) and any(s.kind != "absent" for s in row.values()):
                rows[stack] = row
        if rows:
            found.append(Overview(host, {area: every[area] for area in areas}, rows))
    return found


def versions(analysis: Analysis) -> dict[str, dict[str, str]]:
    """Find the stacks whose runtime differs between hosts. Return its version by stack and host."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, host in analysis.results.hosts.items():
        for stack, record in host["stacks"].items():
            if "runtime" in record and not stack.endswith(CONTROL):
                found[stack][name] = record["runtime"]["version"]
    return {stack: each for stack, each in found.items() if len({*each.values()}) > 1}
