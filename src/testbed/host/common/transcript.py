"""The record of the commands that one sample runs."""

from __future__ import annotations

import time
from typing import Any, Sequence

from ..model import Readings
from . import process
from .errors import SampleFailed
from .process import Finished


class Transcript:
    """Runs and records the commands of one sample, which all share one deadline."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.restart()
        self.commands: list[Finished] = []
        # The command whose output is the sample's result.
        self.main: Finished | None = None
        # Measurements that the runner took itself, and that no command printed.
        self.readings: Readings = {}
        # Follows the main command's output while it runs, where the engine can show that.
        self.on_output: process.OutputListener | None = None

    def restart(self) -> None:
        """Start the timeout again from now."""
        self._deadline = time.monotonic() + self.timeout

    def left(self) -> float:
        """Return the seconds left until the deadline."""
        return max(self._deadline - time.monotonic(), 0)

    def run(self, step: str, argv: Sequence[str], main: bool = False, **options: Any) -> Finished:
        """Run and record a command, or raise SampleFailed. `options` go to `process.run`."""
        if main and self.on_output:
            options["on_output"] = self.on_output
        return self.keep(step, process.run(argv, self.left(), **options), main)

    def keep(self, step: str, result: Finished, main: bool = False) -> Finished:
        """Record a command that has already run. Raises SampleFailed if it failed."""
        self.commands.append(result)
        if result.aborted and not self.left():
            result.aborted = f"no end within the deadline of {self.timeout:.0f} s"
        if main or result.status != 0:
            self.main = result
        if result.status != 0:
            raise SampleFailed(f"{step}: {result.complaint()}")
        return result

    def attempt(self, argv: Sequence[str]) -> bool:
        """Run and record a cleanup command, even after the deadline. Return whether it worked."""
        self.commands.append(process.run(argv, 60))
        return self.commands[-1].status == 0
