"""The counters of thermal throttling that Intel's processors keep. Other processors have none."""

from __future__ import annotations

import os
import weakref
from pathlib import Path
from typing import Dict

from ..common.files import read_text
from . import hardware

# Reading more would add to each sample's time. A hot core also counts for its package.
_MOST_CORES = 32
# By `core` and `package`, a number of episodes.
Episodes = Dict[str, int]


def _files(sys: Path, scope: str, siblings: str) -> list[Path]:
    """Return one counter's file for each core, or for each package."""
    found: dict[str | None, Path] = {}
    for cpu in hardware.online(sys).values():
        path = cpu / f"thermal_throttle/{scope}_throttle_count"
        if path.exists():
            found.setdefault(read_text(cpu / "topology" / siblings), path)
    return list(found.values())


class Counters:
    """Counts the episodes that begin during a sample. It keeps the files open, for speed."""

    def __init__(self, sys: Path = hardware.SYS) -> None:
        paths = {"package": _files(sys, "package", "core_siblings_list")}
        cores = _files(sys, "core", "thread_siblings_list")
        if len(cores) <= _MOST_CORES:
            paths["core"] = cores
        self._open = {scope: [os.open(p, os.O_RDONLY) for p in paths[scope]] for scope in paths}
        for descriptors in self._open.values():
            for descriptor in descriptors:
                weakref.finalize(self, os.close, descriptor)
        self._before = self._read()

    def _read(self) -> dict[int, int]:
        counts = {}
        for descriptors in self._open.values():
            for descriptor in descriptors:
                try:
                    counts[descriptor] = int(os.pread(descriptor, 32, 0))
                except OSError:
                    # Its CPU has been taken offline.
                    continue
        return counts

    def before_sample(self) -> None:
        self._before = self._read()

    def after_sample(self) -> Episodes:
        """Return the episodes since `before_sample`. It is empty if there was none."""
        after, before = self._read(), self._before
        episodes = {
            scope: sum(after[each] - before[each] for each in after.keys() & before & {*files})
            for scope, files in self._open.items()
        }
        return {scope: count for scope, count in episodes.items() if count > 0}
