"""The commands of one sample, under the sample's one deadline."""

from __future__ import annotations

import time
from typing import Any, Sequence

from . import process
from .errors import SampleFailed
from .process import Finished


class Transcript:
    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._deadline = time.monotonic() + timeout
        self.commands: list[Finished] = []
        # The command whose output is the sample's result.
        self.main: Finished | None = None

    def run(self, step: str, argv: Sequence[str], main: bool = False, **options: Any) -> Finished:
        """Run a step that has to succeed."""
        result = process.run(argv, max(self._deadline - time.monotonic(), 0), **options)
        self.commands.append(result)
        if result.aborted and time.monotonic() >= self._deadline:
            result.aborted = f"no end within the deadline of {self.timeout:.0f} s"
        if main or result.status != 0:
            self.main = result
        if result.status != 0:
            raise SampleFailed(f"{step}: {result.complaint()}")
        return result
