"""The raw output of a sample, which is the only source of its metrics."""

from __future__ import annotations

from typing import NamedTuple

from ..model import Readings


class Output(NamedTuple):
    """What a sample's main command printed, how long it took, and the runner's own readings."""

    # These three are those of the main command.
    stdout: bytes
    stderr: bytes
    seconds: float
    # What the runner read from its own clock, and from the host's counters.
    readings: Readings

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace")
