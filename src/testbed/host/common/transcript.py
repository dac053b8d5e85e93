"""The record of the commands that one sample runs."""

from __future__ import annotations

import time
from typing import Any, Iterable, Sequence

from ..model import Readings
from . import process, secrets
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
        self._secrets: list[str] = []

    def conceal(self, values: Iterable[str]) -> None:
        """Replace these secrets in every command that is recorded from now on."""
        known = {*self._secrets}.union(*map(secrets.spellings, values))
        # The longest first, since one may contain another.
        self._secrets = sorted(known, key=len, reverse=True)

    def concealed(self, data: bytes) -> bytes:
        """Return a program's output with each secret replaced."""
        for secret in self._secrets:
            data = data.replace(secret.encode(), secrets.PLACEHOLDER.encode())
        return data

    def _record(self, result: Finished) -> None:
        for secret in self._secrets:
            result.argv = [word.replace(secret, secrets.PLACEHOLDER) for word in result.argv]
        result.stdout, result.stderr = self.concealed(result.stdout), self.concealed(result.stderr)
        self.commands.append(result)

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
        self._record(result)
        if result.aborted and not self.left():
            result.aborted = f"no end within the deadline of {self.timeout:.0f} s"
        if main or result.status != 0:
            self.main = result
        if result.status != 0:
            raise SampleFailed(f"{step}: {result.complaint()}")
        return result

    def attempt(self, argv: Sequence[str]) -> bool:
        """Run and record a cleanup command, even after the deadline. Return whether it worked."""
        self._record(process.run(argv, 60))
        return self.commands[-1].status == 0
