"""An undo log for changes to the host's network."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Sequence

from ..common import files, process
from ..common.errors import Refusal, SampleFailed

# The log is a file, so that the next runner can undo the changes if this one is killed.
_NOTES = Path("/run/testbed-network.json")


def run(*argv: str) -> str:
    """Run a network command and return its output. Raises SampleFailed if it fails."""
    try:
        return process.output(argv, 120)
    except Refusal as error:
        raise SampleFailed(f"cannot set up the testbed's network: {error}") from error


def _noted() -> list[list[str]]:
    return list(json.loads(files.read_text(_NOTES) or "[]"))


def change(do: Sequence[str], undo: Sequence[str]) -> None:
    """Record the command `undo`, and then run the command `do`."""
    files.write_json(_NOTES, [*_noted(), undo])
    run(*do)


def everything() -> None:
    """Run all recorded undo commands, newest first.

    Failures are ignored: a change is recorded before it is made, so it may never have happened.
    """
    for step in reversed(_noted()):
        process.run(step, 120)
    _NOTES.unlink(missing_ok=True)
