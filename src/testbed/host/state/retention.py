"""Removing a host's copies of old runs that nobody needs any more."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Collection

from ..common import paths

_KEPT = 5


def mark(run: str) -> Path:
    """Return the path of the marker file that says that no host has this run left to resume."""
    return paths.RUNS / run / "complete"


def prune(keep: Collection[str]) -> None:
    """Remove complete runs, except those in `keep` and the newest few. Needs the host's lock."""
    # A run's name starts with its time.
    complete = [run for run in sorted(paths.RUNS.iterdir()) if mark(run.name).exists()]
    for folder in complete[:-_KEPT]:
        if folder.name not in keep:
            shutil.rmtree(folder)
