"""What a sample leaves in its raw files. Its metrics come from this, and from nothing else."""

from __future__ import annotations

from typing import Any, Mapping, NamedTuple


class Output(NamedTuple):
    # Of the main command.
    stdout: bytes
    stderr: bytes
    seconds: float
    # What the runner read from its own clock, and from the host's counters.
    readings: Mapping[str, Any]

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace")
