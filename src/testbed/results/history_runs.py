"""Reading a folder of runs for `testbed history`. Each is reduced to its ratios and setup."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypedDict

from testbed.host.common.errors import Refusal
from testbed.host.common.names import CONTROL
from testbed.host.model import RunRecord
from testbed.store import schema

from . import reading, stored_text
from .reading import Results
from .records import CaseFields, CellRecord, ComparisonRecord, Summary
from .samples import Case, case_key
from .summary import Analysis, flaws

# The image is left out, so that a series goes on with a new build of it.
_SAME_CASE = ("host", "workload", "params", "storage", "cache", "resources")
_UNFAIR = frozenset(
    (
        stored_text.PARTLY_CACHED,
        stored_text.MISMATCH,
        stored_text.NOT_EVICTED,
        stored_text.NOT_DIRECT,
        stored_text.CACHE_OUTSIDE_LIMIT,
        stored_text.DEVICE_NOT_REACHED,
        stored_text.DEVICE_UNKNOWN,
        stored_text.CPU_SPOILED,
    )
)


class CellKey(NamedTuple):
    """What identifies a cell in every run."""

    case: str
    stack: str


class Measurement(NamedTuple):
    """One ratio of a cell to the baseline's."""

    cell: CellKey
    # One object for all of a run's ratios in a case.
    case: Case
    metric: str
    ratio: float
    low: float | None
    high: float | None
    pairs: int
    failed: int
    flags: list[str]


class Gap(NamedTuple):
    """Why a planned cell has no ratio."""

    reason: str
    # False if the fault may be the baseline's, or the host's.
    is_own: bool


class Unread(TypedDict):
    """A run folder that cannot be read."""

    folder: str
    reason: str


@dataclass
class PastRun:
    """One run of a history."""

    # The name of its folder.
    name: str
    record: RunRecord
    started: datetime
    # Its records of the run and the hosts, without samples.
    setup: Results
    baseline: str
    margin: float
    measurements: list[Measurement]
    # Every cell that was planned, with the reason if it has no usable ratio.
    cells: dict[CellKey, Gap | None]
    # The metrics that it has ratios for, whether they were asked for or not.
    metrics: set[str]
    # Why it is damaged or incomplete.
    flaws: list[str]


def read(
    results_dir: Path, labels: Mapping[str, str], metrics: Collection[str], baseline: str | None
) -> tuple[list[PastRun], list[Unread]]:
    """Read the runs that have all of `labels`, the oldest first, and list the unreadable ones.

    Without `metrics`, each case's headline metric is kept. `baseline` overrides each suite's.
    """
    runs, unread = [], []
    for folder in _folders(results_dir):
        try:
            record = reading.read_run(folder)
            if labels.items() <= record.get("labels", {}).items():
                runs.append(_run(folder, record, metrics, baseline))
        except Refusal as error:
            unread.append(Unread(folder=folder.name, reason=str(error)))
    return sorted(runs, key=lambda run: (run.started, run.name)), unread


def _folders(results_dir: Path) -> list[Path]:
    if (results_dir / "run.json").exists():
        raise Refusal(f"{results_dir} is one run; give the folder that holds the runs")
    found: dict[Path, Path] = {}
    # A link such as `latest` counts only if its run is not here under its own name.
    for folder in sorted(results_dir.glob("[!.]*/"), key=lambda path: (path.is_symlink(), path)):
        if (folder / "run.json").exists() or (folder / "SHA256SUMS").exists():
            found.setdefault(folder.resolve(), folder)
    if not found:
        raise Refusal(
            f"{results_dir} holds no run folder; give the testbed_results_dir of your runs"
        )
    return list(found.values())


def _started(folder: Path, record: RunRecord) -> datetime:
    try:
        started = datetime.fromisoformat(record["started_at"])
    except ValueError as error:
        raise Refusal(f"{folder / 'run.json'}: started_at is not a time; restore it") from error
    return started if started.tzinfo else started.replace(tzinfo=UTC)


def _summary(folder: Path, record: RunRecord, baseline: str | None) -> Summary:
    """The stored summary. It is derived again only if it is missing or has another baseline."""
    if (folder / "summary.json").exists():
        stored = reading.read_summary(folder)
        if stored["baseline"] == (baseline or record["suite"]["baseline"]):
            return stored
    return Analysis(reading.load(folder), baseline).summary


def _run(
    folder: Path, record: RunRecord, metrics: Collection[str], baseline: str | None
) -> PastRun:
    summary = _summary(folder, record, baseline)
    setup = Results(folder, record)
    for path in folder.glob("hosts/[!.]*/host.json"):
        with setup.noting_damage():
            setup.hosts[path.parent.name] = schema.read(path, "host")
    run = PastRun(
        name=folder.name,
        record=record,
        started=_started(folder, record),
        setup=setup,
        baseline=summary["baseline"],
        margin=summary["margin"],
        measurements=[],
        cells={},
        metrics={each["metric"] for each in summary["comparisons"]},
        flaws=[*flaws(summary), *setup.damage],
    )
    for case, cells, comparisons in _by_case(summary, setup):
        _add(run, case, cells, comparisons, metrics or [case.headline])
    return run


def _by_case(
    summary: Summary, setup: Results
) -> Iterator[tuple[Case, list[CellRecord], list[ComparisonRecord]]]:
    cells: dict[Case, list[CellRecord]] = defaultdict(list)
    comparisons: dict[Case, list[ComparisonRecord]] = defaultdict(list)
    for cell in summary["cells"]:
        case = reading.case_of(setup, cell)
        cells[case].append(cell)
        for name, metric in cell["metrics"].items():
            case.kinds.setdefault(name, (metric["unit"], metric["better"]))
    last: Case | None = None
    for comparison in summary["comparisons"]:
        # They come case by case, and looking each one up would take most of the time.
        if last is None or not last.fields.items() <= comparison.items():
            last = reading.case_of(setup, comparison)
        comparisons[last].append(comparison)
    return ((case, found, comparisons[case]) for case, found in cells.items())


def _key(fields: CaseFields) -> str:
    """Identify a case across runs. `reserve` is ignored: it only follows the host's memory."""
    params = {name: value for name, value in fields["params"].items() if name != "reserve"}
    return case_key({**fields, "params": params}, _SAME_CASE)


def _add(
    run: PastRun,
    case: Case,
    cells: list[CellRecord],
    comparisons: list[ComparisonRecord],
    metrics: Collection[str | None],
) -> None:
    key = _key(case.fields)
    for cell in cells:
        gap = None
        if cell["status"] != "ok":
            gap = Gap(f"{cell['status']}: {'; '.join(cell['reasons'])}", is_own=True)
        run.cells[CellKey(key, cell["stack"])] = gap
    for each in comparisons:
        metric, name = each["metric"], CellKey(key, each["stack"])
        if metric not in metrics or metric not in case.kinds or name.stack.endswith(CONTROL):
            continue
        if each.get("note") in _UNFAIR:
            run.cells[name] = Gap(f"no fair comparison: {each['note']}", is_own=False)
        elif each["ratio"] > 0:
            run.measurements.append(
                Measurement(
                    cell=name,
                    case=case,
                    metric=metric,
                    ratio=each["ratio"],
                    low=each["low"],
                    high=each["high"],
                    pairs=each["pairs"],
                    failed=each.get("failed", 0),
                    flags=each["flags"],
                )
            )
