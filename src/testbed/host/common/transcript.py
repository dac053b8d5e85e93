"""The commands of one sample, under the sample's one deadline."""

from __future__ import annotations

import time
from typing import Any, Sequence

from ..model import Readings
from . import process
from .errors import SampleFailed
from .process import Finished


class Transcript:
    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.restart()
        self.commands: list[Finished] = []
        # The command whose output is the sample's result.
        self.main: Finished | None = None
        # The figures that no command printed.
        self.readings: Readings = {}

    def restart(self) -> None:
        self._deadline = time.monotonic() + self.timeout

    def left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def run(self, step: str, argv: Sequence[str], main: bool = False, **options: Any) -> Finished:
        """Run a step that has to succeed."""
        return self.keep(step, process.run(argv, self.left(), **options), main)

    def keep(self, step: str, result: Finished, main: bool = False) -> Finished:
        """Note a step that had to succeed."""
        self.commands.append(result)
        if result.aborted and not self.left():
            result.aborted = f"no end within the deadline of {self.timeout:.0f} s"
        if main or result.status != 0:
            self.main = result
        if result.status != 0:
            raise SampleFailed(f"{step}: {result.complaint()}")
        return result

    def attempt(self, argv: Sequence[str]) -> bool:
        """Run a step of cleaning up, which may come after the deadline, and may fail."""
        self.commands.append(process.run(argv, 60))
        return self.commands[-1].status == 0
