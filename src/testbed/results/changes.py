"""`testbed compare`: finding the results that changed between two runs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from testbed.host.common.errors import Refusal
from testbed.host.model import Better, CaseKey
from testbed.host.workloads import WORKLOADS

from . import setup_changes, statistics
from .cells import Cell
from .records import Ratio, Verdict
from .samples import case_key
from .setup_changes import SetupChange
from .statistics import Estimate
from .summary import Analysis

# The image is left out, so that a rebuilt one with the same tools can be compared.
_SAME_CASE = ("workload", "params", "storage", "cache", "resources")


class CellName(CaseKey):
    """The keys that identify a cell in the output of `testbed compare`."""

    host: str
    stack: str


class MetricChange(CellName, Ratio):
    """One metric of a cell in the later run, divided by its value in the earlier run."""

    metric: str
    better: Better
    # The flags of the cell in both runs.
    flags: list[str]
    verdict: Verdict


class CellWithReason(CellName):
    """A cell that has no `MetricChange`, and why."""

    reason: str


class Changes(TypedDict):
    """The output of `testbed compare --json`."""

    # True if a cell is `lost`, or a metric is worse.
    regression: bool
    changed: list[SetupChange]
    cells: list[MetricChange]
    # The cells that got worse in a way that no ratio shows, such as by failing.
    lost: list[CellWithReason]
    # The cells of the earlier run that could not be compared.
    untested: list[CellWithReason]


class ClaimChange(TypedDict):
    """A claim whose verdicts differ between two runs. Several hosts' are joined by commas."""

    id: str
    before: str
    after: str


class ReproductionChanges(Changes):
    """How a run differs from the one that it reproduces."""

    # The name of the earlier run.
    run: str | None
    claims: list[ClaimChange]


class _Test(NamedTuple):
    """One metric's change, before it has a verdict."""

    cell: CellName
    metric: str
    better: Better
    flags: list[str]
    # The logarithm of the later value over the earlier.
    estimate: Estimate


def _host_pairs(before: Analysis, after: Analysis) -> dict[str, str]:
    """Map each earlier host to its name in the later run. Single hosts match under any names."""
    old, new = ([*dict.fromkeys(case.host for case in run.cases)] for run in (before, after))
    if len(old) == len(new) == 1:
        return {old[0]: new[0]}
    return {name: name for name in old}


def _mean_log(run: Analysis, cell: Cell, metric: str, relative: bool) -> Estimate | None:
    """Estimate the logarithm of a metric, or with `relative` of its ratio to the baseline."""
    values = cell.values(metric)
    base = dict.fromkeys(values, 1.0)
    if relative:
        cells = [c for c in run.cases[cell.case] if c.stack == run.baseline != cell.stack]
        base = cells[0].values(metric) if len(cells) == 1 else {}
    pairs = [(value, base[block]) for block, value in values.items() if block in base]
    return statistics.paired(pairs) if pairs and min(map(min, pairs)) > 0 else None


def _tool_change(before: Analysis, old: Cell, after: Analysis, new: Cell) -> str | None:
    name = old.case.fields["workload"]
    workload = WORKLOADS.get(name)
    if not workload:
        return None if before.results.own(name) == after.results.own(name) else "another command"
    was = before.results.packages(old.case.fields["image"])
    now = after.results.packages(new.case.fields["image"])
    for package in workload.packages:
        # Debian's own revision is ignored.
        if was.get(package, "").rsplit("-", 1)[0] != now.get(package, "").rsplit("-", 1)[0]:
            return f"another release of {package}"
    return None


def _why_not_comparable(before: Analysis, old: Cell, after: Analysis, new: Cell) -> str | None:
    if old.split or new.split or old.cache_flags != new.cache_flags:
        return "the samples differ in whether they came from a cache"
    if "mismatch" in (*old.flags, *new.flags):
        return "a run saw other resources than the suite asked for"
    if min(len(old.ok), len(new.ok)) < statistics.LEAST_PAIRS:
        return f"fewer than {statistics.LEAST_PAIRS} samples"
    return _tool_change(before, old, after, new)


def _loss(old: Cell, new: Cell) -> str | None:
    """Describe a regression that no ratio can show, such as more failed samples."""
    was, now = (
        [s.reason for s in c.samples if s.status != "ok" and not s.repeated] for c in (old, new)
    )
    if not new.ok or len(now) > len(was):
        reason = now[-1] if now else "none is left"
        return f"{len(new.ok)} of {len(new.samples)} samples are ok: {reason}"
    for metric, (_, better) in old.case.kinds.items():
        first, second = ([*cell.values(metric).values()] for cell in (old, new))
        if first and not second and metric == old.case.headline:
            return f"{metric} is no longer measured ({', '.join(new.flags) or 'no flag'})"
        if first and second and min(first + second) <= 0:
            worse = max(second) < min(first) if better == "higher" else min(second) > max(first)
            if worse:
                return f"{metric} was {first[0]:g}, and is worse in every sample: {second[0]:g}"
    return None


def _key(host: str, cell: Cell) -> tuple[str, str, str]:
    """Identify a cell across runs. `reserve` is ignored: it only follows the host's memory."""
    params = {k: v for k, v in cell.case.fields["params"].items() if k != "reserve"}
    return host, case_key({**cell.case.fields, "params": params}, _SAME_CASE), cell.stack


def _name(cell: Cell) -> CellName:
    fields = cell.case.fields
    return CellName(
        host=fields["host"],
        workload=fields["workload"],
        params=fields["params"],
        storage=fields["storage"],
        cache=fields["cache"],
        resources=fields["resources"],
        stack=cell.stack,
    )


def _tests(
    before: Analysis, old: Cell, after: Analysis, new: Cell, relative: bool
) -> Iterator[_Test]:
    """Estimate the change of each metric that has the same unit and enough blocks in both runs."""
    flags = sorted({*old.flags, *new.flags})
    for metric, (unit, better) in old.case.kinds.items():
        was = _mean_log(before, old, metric, relative)
        now = _mean_log(after, new, metric, relative)
        if not was or not now or min(was.freedom, now.freedom) < statistics.LEAST_PAIRS - 1:
            continue
        if new.case.kinds[metric] == (unit, better):
            change = statistics.combined([(1, now), (-1, was)])
            yield _Test(_name(new), metric, better, flags, change)


def _judge(tests: list[_Test], margin: float) -> Iterator[MetricChange]:
    """Give each change a verdict. One that is smaller than the margin is never better or worse."""
    verdicts = statistics.verdicts([(test.estimate, test.better) for test in tests], margin)
    for test, verdict in zip(tests, verdicts, strict=True):
        within = math.log1p(-margin) <= test.estimate.mean <= math.log1p(margin)
        yield {
            **test.cell,
            "metric": test.metric,
            "better": test.better,
            "flags": test.flags,
            **test.estimate.ratio(),
            "verdict": "inconclusive" if within and verdict != "equivalent" else verdict,
        }


def between(before: Analysis, after: Analysis, relative: bool, margin: float) -> Changes:
    """Compare each cell of an earlier run with the same cell of a later run.

    With `relative`, ratios to the baseline are compared instead of the values themselves. A change
    smaller than `margin`, a fraction, is no regression.
    """
    if relative and before.baseline != after.baseline:
        raise Refusal("the runs have different baselines; choose one with --baseline")
    hosts = _host_pairs(before, after)
    # Of a split cell this keeps the first, which holds the failed samples.
    later = {_key(c.case.host, c): c for cells in after.cases.values() for c in reversed(cells)}
    lost: list[CellWithReason] = []
    untested: list[CellWithReason] = []
    tests: list[_Test] = []
    for old in (cell for cells in before.cases.values() for cell in cells if cell.ok):
        new = later.get(_key(hosts[old.case.host], old))
        if new is None:
            untested.append({**_name(old), "reason": "it is not in the second run"})
        elif reason := _loss(old, new):
            lost.append({**_name(new), "reason": reason})
        elif reason := _why_not_comparable(before, old, after, new):
            untested.append({**_name(new), "reason": reason})
        else:
            tests += _tests(before, old, after, new, relative)
    cells = list(_judge(tests, margin))
    return Changes(
        regression=bool(lost) or any(cell["verdict"] == "worse" for cell in cells),
        changed=list(setup_changes.between(before.results, after.results, hosts)),
        cells=cells,
        lost=lost,
        untested=untested,
    )


def _claim_verdicts(run: Analysis) -> dict[str, str]:
    verdicts: dict[str, set[str]] = defaultdict(set)
    for claim in run.summary.get("claims", ()):
        verdicts[claim["id"]].add(claim["verdict"])
    return {name: ", ".join(sorted(found)) for name, found in verdicts.items()}


def reproduction(before: Analysis, after: Analysis) -> ReproductionChanges:
    """Compare a run with the earlier one that it reproduces.

    Only ratios to the baseline and the verdicts of claims are compared, since nothing else can be
    expected to hold on other hardware.
    """
    earlier = _claim_verdicts(before)
    claims = [
        ClaimChange(id=name, before=earlier.get(name, ""), after=verdicts)
        for name, verdicts in _claim_verdicts(after).items()
        if verdicts != earlier.get(name)
    ]
    if before.baseline != after.baseline and after.baseline in before.stacks:
        before = Analysis(before.results, after.baseline)
    if before.baseline == after.baseline:
        found = between(before, after, True, after.margin)
    else:
        found = Changes(regression=False, changed=[], cells=[], lost=[], untested=[])
    return {**found, "run": before.summary["run"], "claims": claims}
