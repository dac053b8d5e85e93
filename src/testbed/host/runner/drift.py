"""Noticing that a proven engine or runtime has changed during a run."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Mapping

from ..common.files import file_digest


def _stamp(path: str) -> tuple[int, ...] | None:
    """Cheap, and changed by any write or replacement, even one that is undone again."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return (status.st_ino, status.st_size, status.st_ctime_ns)


def proven(proof: Mapping[str, Any]) -> dict[str, str]:
    """The digest of each file that a stack's proof names."""
    parts = [proof[key] for key in ("engine", "runtime") if key in proof]
    return {**{part["path"]: part["digest"] for part in parts}, **proof.get("files", {})}


class Watch:
    """The programs of one stack, from the digests that its proof recorded."""

    def __init__(self, proof: Mapping[str, Any]) -> None:
        self._proven = proven(proof)
        self._stamps: dict[str, tuple[int, ...] | None] = {}
        self._now: dict[str, str | None] = {}

    def _touched(self) -> list[str]:
        """The programs that were written since the last look. Their digests are read again."""
        stamps = {path: _stamp(path) for path in self._proven}
        touched = [path for path in stamps if stamps[path] != self._stamps.get(path, ())]
        self._stamps = stamps
        self._now.update({p: file_digest(Path(p)) if stamps[p] else None for p in touched})
        return touched

    def before_sample(self) -> None:
        self._touched()

    def after_sample(self) -> str | None:
        """Why the sample is rejected."""
        paths = self._touched() or [p for p in self._proven if self._now[p] != self._proven[p]]
        if paths:
            return f"{paths[0]} changed during the run; stop what upgrades it, and run again"
        return None

    def at_end(self) -> dict[str, str | None]:
        self._touched()
        return dict(self._now)
