"""Cuts a sample's profile out of perf's recording of the whole host."""

from __future__ import annotations

import os
import time
from collections import Counter

from ..engines import ENGINES
from ..engines.window import Window
from ..linux import cpu_time, folding, perf, procfs

# The process names of the engines' daemons, which start sandboxes on the runner's behalf.
_DAEMONS = {
    engine.programs[-1] if engine.programs else engine.component
    for engine in ENGINES.values()
    if engine.service
}


def _starters() -> set[int]:
    """Return the ids of the processes from which every engine and sandbox descends."""
    table = cpu_time.accounts(procfs.pids())
    return {os.getpid(), *(pid for pid, entry in table.items() if entry.name in _DAEMONS)}


def stacks(recording: perf.Recording, event: str, window: Window, began: float) -> Counter[str]:
    """Return the folded stacks of the sandbox while its tool ran.

    A workload without a tool, such as `lifecycle`, measures the engine too. Its profile is of the
    engine and all its sandboxes, from the time `began` of the monotonic clock until now.
    """
    span = window.span()
    if not span or not window.meter:
        return perf.stacks(recording, began, time.monotonic(), _starters())
    found, cpu = perf.stacks(recording, *span, window.meter.members), window.sandbox_cpu()
    if not cpu or not cpu["guest"]:
        return found
    share = cpu["guest"] / (cpu["user"] + cpu["system"] + cpu["guest"])
    return folding.with_guest(found, event, share)
