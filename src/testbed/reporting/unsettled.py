"""The comparisons that are still open, and what it would take to settle them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from testbed.host.common.names import CONTROL
from testbed.results.comparisons import Comparison
from testbed.results.samples import Case
from testbed.results.statistics import LEAST_PAIRS
from testbed.results.summary import Analysis

from . import differences, overview, rewording


def duration(seconds: float) -> str:
    """Format an estimated time, such as "40 s" or "12 min"."""
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def known(comparison: Comparison, times: str = " times") -> str:
    """Say what is known about an open comparison, as in "within 7%"."""
    words = overview.direction(comparison.cell.case, comparison.metric)
    return differences.known(comparison.cost.ratio(), words, times)


def wait(comparison: Comparison) -> str:
    """Say how much more measuring an open comparison of a headline metric needs."""
    settle = comparison.settle
    if not settle:
        return "unlikely to settle"
    if settle["seconds"]:
        return f"needs about {duration(settle['seconds'])} more"
    return f"needs about {settle['blocks']} more block(s)"


def remedy(comparison: Comparison) -> str:
    """Say what would settle an open comparison, or why nothing would."""
    if comparison.note:
        return rewording.reason(comparison.note)
    return wait(comparison) if comparison.is_headline else ""


def headlines(analysis: Analysis) -> list[Comparison]:
    """Return the comparisons of headline metrics, without those of the baseline with itself."""
    return [
        each
        for each in analysis.comparisons
        if each.is_headline and not each.cell.stack.endswith(CONTROL)
    ]


def of(analysis: Analysis) -> list[Comparison]:
    """Return the open headline comparisons. The one that may hide the most is first."""
    found = [each for each in headlines(analysis) if each.verdict == "inconclusive"]
    return sorted(found, key=lambda each: -abs(each.estimate.mean) - (each.estimate.half or 0))


def _extra_seconds(comparisons: Sequence[Comparison]) -> float:
    """Add up the time to settle some comparisons. Those of one case share the baseline's blocks."""
    baselines: dict[Case, float] = defaultdict(float)
    total = 0.0
    for each in comparisons:
        blocks, case = each.settle["blocks"] if each.settle else 0, each.cell.case
        total += blocks * each.cell.seconds
        baselines[case] = max(baselines[case], blocks * each.base.seconds)
    return total + sum(baselines.values())


def _seconds_spent(analysis: Analysis, host: str) -> float:
    """Return how long a host measured. The clock is no guide if the run was resumed."""
    record = analysis.results.hosts.get(host)
    if record and "ended_at" in record and "resumed_at" not in record:
        start, end = map(datetime.fromisoformat, (record["started_at"], record["ended_at"]))
        return (end - start).total_seconds()
    cells = (cell for case, each in analysis.cases.items() if case.host == host for cell in each)
    return sum(cell.seconds * len(cell.samples) for cell in cells)


def _budget(seconds: float) -> str:
    """Round a time up to a value for testbed_budget."""
    minutes = math.ceil(seconds / 60)
    if minutes > 120:
        return f"{math.ceil(minutes / 60)}h"
    return f"{minutes if minutes < 10 else 5 * math.ceil(minutes / 5)}min"


def advice(analysis: Analysis) -> str:
    """Count the open comparisons, and name the setting that settles them. Empty if none is open."""
    found = of(analysis)
    if not found:
        return ""
    count = f"{len(found)} of {len(headlines(analysis))} comparisons."
    by_host: dict[str, list[Comparison]] = defaultdict(list)
    for each in found:
        if each.settle and each.settle["seconds"]:
            by_host[each.cell.case.host].append(each)
    if by_host:
        # Hosts measure side by side, each with the whole budget.
        extra = {host: _extra_seconds(each) for host, each in by_host.items()}
        whole = max(_seconds_spent(analysis, host) + more for host, more in extra.items())
        more, settled = duration(max(extra.values())), sum(map(len, by_host.values()))
        return (
            f"{count} About {more} more should settle {settled} of them: "
            f"run with -e testbed_budget={_budget(whole)}"
        )
    if any(each.settle or (each.pairs < LEAST_PAIRS and not each.obstacle) for each in found):
        return f"{count} For more blocks, run with a time limit such as -e testbed_budget=30min"
    return count
