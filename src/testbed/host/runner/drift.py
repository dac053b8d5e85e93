"""Detects that an engine's or a runtime's files changed during a run, after its proof."""

from __future__ import annotations

import os
from pathlib import Path

from ..common.files import file_digest
from ..model import Proof


def _stamp(path: str) -> tuple[int, ...] | None:
    """Return a file's inode, size and change time, or None if it is gone.

    That is cheaper than a digest, and any write or replacement changes it, even one that is undone.
    """
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return (status.st_ino, status.st_size, status.st_ctime_ns)


def proven(proof: Proof) -> dict[str, str]:
    """Return the digest of each file that a stack's proof names, by path."""
    digests = {}
    if "engine" in proof:
        digests[proof["engine"]["path"]] = proof["engine"]["digest"]
    if "runtime" in proof:
        digests[proof["runtime"]["path"]] = proof["runtime"]["digest"]
    return {**digests, **proof.get("files", {})}


class Watch:
    """Checks around each sample that a stack's files still have the digests of its proof."""

    def __init__(self, proof: Proof) -> None:
        self._proven = proven(proof)
        self._stamps: dict[str, tuple[int, ...] | None] = {}
        self._now: dict[str, str | None] = {}

    def _touched(self) -> list[str]:
        """Return the files that were written since the last call, and read their digests again."""
        stamps = {path: _stamp(path) for path in self._proven}
        touched = [path for path in stamps if stamps[path] != self._stamps.get(path, ())]
        self._stamps = stamps
        self._now.update({p: file_digest(Path(p)) if stamps[p] else None for p in touched})
        return touched

    def before_sample(self) -> None:
        """Note the files' state, so that a write during the sample shows."""
        self._touched()

    def after_sample(self) -> str | None:
        """Return why the sample is rejected if a file has changed, or else None."""
        paths = self._touched() or [p for p in self._proven if self._now[p] != self._proven[p]]
        if paths:
            return f"{paths[0]} changed during the run; stop what upgrades it, and run again"
        return None

    def at_end(self) -> dict[str, str | None]:
        """Return each file's current digest by path, or None for one that is gone."""
        self._touched()
        return dict(self._now)
