"""Changes to the host's network, each noted with the command that takes it back."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Sequence

from ..common import files, process
from ..common.errors import Refusal, SampleFailed

# In a file, so that the next runner can take them back if this one is killed.
_NOTES = Path("/run/testbed-network.json")


def run(*argv: str) -> str:
    try:
        return process.output(argv, 120)
    except Refusal as error:
        raise SampleFailed(f"cannot set up the testbed's network: {error}") from error


def _noted() -> list[list[str]]:
    return list(json.loads(files.read_text(_NOTES) or "[]"))


def change(do: Sequence[str], undo: Sequence[str]) -> None:
    files.write_json(_NOTES, [*_noted(), undo])
    run(*do)


def everything() -> None:
    """A step is noted before it is made, so its undoing may find nothing to do."""
    for step in reversed(_noted()):
        process.run(step, 120)
    _NOTES.unlink(missing_ok=True)
