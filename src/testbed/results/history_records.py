"""The types of the output of `testbed history --json`."""

from __future__ import annotations

from typing import Literal, TypedDict

from testbed.host.model import Better

from .changes import CellName
from .history_runs import Unread
from .records import Ratio
from .setup_changes import SetupChange


class RunEntry(TypedDict):
    """One run of the history."""

    # The name of its folder.
    run: str
    started_at: str
    suite: str
    labels: dict[str, str]


class SeriesName(CellName):
    """The keys that identify a series."""

    baseline: str
    metric: str
    better: Better
    unit: str


class Point(Ratio):
    """A stack's value divided by the baseline's, in one run."""

    run: str
    started_at: str
    # How many samples count against the stack.
    failed: int
    flags: list[str]
    # True if it left the level, and the next run came back.
    outlier: bool


class Level(TypedDict):
    """The geometric mean of the ratios between two changes."""

    # The index of its first point.
    start: int
    ratio: float


class Series(SeriesName):
    """One stack's ratio to the baseline in one case and metric, run by run."""

    points: list[Point]
    levels: list[Level]
    # The standard deviation from run to run, as a fraction.
    noise: float


class Change(SeriesName, Ratio):
    """A lasting step in a series. Its ratio is `after` divided by `before`."""

    # The first run at the new level, and the last at the old.
    run: str
    started_at: str
    previous_run: str
    # The levels.
    before: float
    after: float
    verdict: Literal["better", "worse"]
    # How many runs are at the new level.
    runs: int
    # What differs between the two runs, apart from the other stacks.
    changed: list[SetupChange]


class VersionChange(SetupChange):
    """A new runtime, engine, kernel or processor, whether or not a ratio moved with it."""

    # The first run that has it.
    run: str
    started_at: str


class Finding(SeriesName):
    """What the check says about one series in the newest run."""

    reason: str


class Check(TypedDict):
    """The newest run against those before it."""

    run: str
    # How many series had enough earlier runs.
    tested: int
    regressions: list[Finding]
    # The series that it should have continued, and did not.
    untested: list[Finding]
    # Why the check is incomplete, if it is.
    problems: list[str]


class History(TypedDict):
    """The output of `testbed history --json`. Every list has the oldest first."""

    runs: list[RunEntry]
    unread: list[Unread]
    # A step must be larger than this fraction.
    margin: float
    series: list[Series]
    changes: list[Change]
    versions: list[VersionChange]
    check: Check
    regression: bool
