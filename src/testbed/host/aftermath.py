"""Closing a run whose runner could not: it was killed, or its host restarted."""

from __future__ import annotations

from pathlib import Path

from . import layout, leftovers, runs
from .errors import Refusal

REASON = "the runner was killed, or the host restarted"


def settle_if_ended(run: str) -> list[str]:
    with runs.locked() as lock:
        if not lock and runs.running() == run:
            raise Refusal(f"run {run} has been resumed meanwhile")
        return settle(layout.RUNS / run, has_lock=bool(lock))


def settle(folder: Path, has_lock: bool) -> list[str]:
    """Returns what there is to say. Without the lock, what is on the host is another run's."""
    journal = runs.journal(folder)
    journal.release()
    host = journal.read_host()
    if not host or host["state"] != "running":
        return []
    journal.mend()
    said = leftovers.remove(runs.orders(folder)) if has_lock else []
    journal.host({**host, "state": "aborted", "reason": REASON})
    return [*said, f"aborted: {REASON}"]
