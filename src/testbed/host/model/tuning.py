"""Host settings that hold for the length of a run."""

from __future__ import annotations

from typing import Literal, TypedDict, Union, final

TuningValue = Union[str, bool, float]


class Tuning(TypedDict, total=False):
    """The checked `testbed_tuning`. The plan carries it to the runner, which applies it."""

    governor: str
    turbo: bool
    swap: bool
    transparent_hugepages: Literal["always", "madvise", "never"]
    # False stops the systemd timers that packages have installed.
    timers: bool
    # The CPUs enter no idle state that takes longer to leave, in microseconds.
    cstate_latency: int
    # A sample on a Raspberry Pi waits until the board is below this, in degrees Celsius.
    cool_below: float


class _FileStepOptional(TypedDict, total=False):
    # Absent for a file that the kernel changes along with another.
    new: str


@final
class FileStep(_FileStepOptional):
    """A tuning step that writes a file in sysfs."""

    file: str
    old: str | None


class _CommandStepOptional(TypedDict, total=False):
    # The swap area that it turns off, as /proc/swaps names it.
    swap: str


@final
class CommandStep(_CommandStepOptional):
    """A tuning step that runs a command, with the command that reverts it."""

    do: list[str]
    undo: list[str]


@final
class HoldStep(TypedDict):
    """A tuning step that writes to a device and keeps it open. Closing it reverts the step."""

    hold: str
    value: int


TuningStep = Union[FileStep, CommandStep, HoldStep]


class _TuningOutcomeOptional(TypedDict, total=False):
    # Either the steps that were taken, or why the setting was not applied.
    steps: list[TuningStep]
    reason: str


class TuningOutcome(_TuningOutcomeOptional):
    """What became of one tuning setting. The runner records it in host.json."""

    wanted: TuningValue


class SavedTuning(TypedDict):
    """The file tuning.json. It is written before any step, and read to restore the old values."""

    # The kernel's boot id. After a reboot there is nothing to restore.
    boot: str | None
    steps: list[TuningStep]
