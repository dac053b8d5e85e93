"""`testbed history`: the changes in a folder of runs, and whether the newest run has regressed."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from testbed.host.common.errors import Refusal
from testbed.host.common.names import unknown

from . import history_runs, history_series, history_setup
from .change_points import Segmentation
from .history_records import Check, Finding, History, RunEntry
from .history_runs import CellKey, PastRun, Unread
from .history_series import Trace

# A step fails the check for this many runs. After that it is the new level.
RECENT = 3
# A series is checked once it has this many earlier runs.
LEAST_EARLIER = 3


def of(
    results_dir: Path,
    labels: Mapping[str, str] = {},
    metrics: Collection[str] = (),
    baseline: str | None = None,
    margin: float | None = None,
) -> History:
    """Build the history of the runs that have all of `labels`.

    Without `metrics`, each case has its headline metric. The default `margin` is the newest run's.
    """
    runs, unread = history_runs.read(results_dir, labels, metrics, baseline)
    if not runs and unread:
        raise Refusal(f"no run in {results_dir} can be used; {unread[-1]['reason']}")
    if not runs:
        wanted = ", ".join(f"{name}={value}" for name, value in labels.items())
        raise Refusal(f"no run in {results_dir} has the labels {wanted}; see testbed_labels")
    known = {metric for run in runs for metric in run.metrics}
    for metric in metrics:
        if metric not in known:
            raise Refusal(f"--metric: {unknown('metric', metric, known)}")
    margin = margin or runs[-1].margin
    traces = history_series.traces(runs)
    found = [(trace, trace.segmentation(margin, len(traces))) for trace in traces]
    order = {run.name: number for number, run in enumerate(runs)}
    changes = [change for trace, steps in found for change in trace.changes(steps)]
    check = _check(runs, unread, found, margin)
    return History(
        runs=[
            RunEntry(
                run=run.name,
                started_at=run.record["started_at"],
                suite=run.record["suite"]["name"],
                labels=run.record.get("labels", {}),
            )
            for run in runs
        ],
        unread=unread,
        margin=margin,
        series=[trace.record(steps) for trace, steps in found],
        changes=sorted(changes, key=lambda change: order[change["run"]]),
        versions=list(history_setup.versions(runs)),
        check=check,
        regression=bool(check["regressions"]),
    )


def _check(
    runs: Sequence[PastRun],
    unread: Sequence[Unread],
    found: Sequence[tuple[Trace, Segmentation]],
    margin: float,
) -> Check:
    newest = runs[-1]
    check = Check(run=newest.name, tested=0, regressions=[], untested=[], problems=[])
    for trace, steps in found:
        if trace.runs[-1] is newest:
            is_long = len(trace.runs) > LEAST_EARLIER
            check["tested"] += is_long
            reason = _new_failures(trace) or _new_step(trace, steps, margin, len(found))
            if reason:
                check["regressions"].append({**trace.name, "reason": reason})
        elif trace.cell in newest.cells and trace.name["baseline"] == newest.baseline:
            _add_missing(check, trace, newest)
    check["problems"] += newest.flaws
    # A run's folder is named after the time of its start.
    since = f"{newest.started:%Y%m%dT%H%M%SZ}"
    for each in unread:
        if re.match(r"\d{8}T\d{6}Z", each["folder"]) and each["folder"] > since:
            check["problems"].append(f"a newer run cannot be read: {each['reason']}")
    if check["untested"]:
        check["problems"].append(f"{len(check['untested'])} series have no ratio in this run")
    elif not newest.measurements:
        check["problems"].append("it has no ratio to its baseline")
    elif len(runs) > LEAST_EARLIER and not check["tested"]:
        check["problems"].append(
            f"none of its series has {LEAST_EARLIER} earlier runs; keep the hosts' names, the "
            "cases and the baseline the same from run to run"
        )
    return check


def _add_missing(check: Check, trace: Trace, newest: PastRun) -> None:
    """Report a series whose cell the newest run planned, and has no ratio for."""
    gap = newest.cells[trace.cell]
    of_baseline = newest.cells.get(CellKey(trace.cell.case, newest.baseline))
    if of_baseline:
        reason, is_regression = f"the baseline is {of_baseline.reason}", False
    elif gap:
        reason, is_regression = gap.reason, gap.is_own
    else:
        reason, is_regression = f"it has no {trace.name['metric']} above 0", False
    finding: Finding = {**trace.name, "reason": reason}
    check["regressions" if is_regression else "untested"].append(finding)


def _new_failures(trace: Trace) -> str | None:
    """Say that samples have begun to fail, since a ratio shows only those that did not."""
    *earlier, last = trace.measurements[-RECENT - 1 :]
    if earlier and last.failed and not all(each.failed for each in earlier):
        return f"{last.failed} sample(s) failed"
    return None


def _new_step(trace: Trace, found: Segmentation, margin: float, series: int) -> str | None:
    """Describe a step for the worse that is recent, or that the newest run is the first to show."""
    if not found.steps or trace.worsening(found.steps[-1].size.mean) < 0:
        return None
    step = found.steps[-1]
    now = math.log(trace.measurements[-1].ratio)
    if trace.worsening(now - step.before) <= math.log1p(margin):
        return None
    if len(trace.runs) - step.start > RECENT:
        earlier = trace.segmentation(margin, series, without_last=True).steps
        # One more run can move a step that was found before.
        start = found.steps[-2].start if len(found.steps) > 1 else 0
        if any(e.start > start and trace.worsening(e.size.mean) > 0 for e in earlier):
            return None
    worse = math.expm1(abs(step.size.mean))
    return f"{worse:.0%} worse against the baseline since {trace.runs[step.start].name}"
