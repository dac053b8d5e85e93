"""Closing a run whose runner could not: it was killed, or its host restarted."""

from __future__ import annotations

import fcntl
from pathlib import Path

from ..common import paths
from ..common.errors import Refusal
from ..linux import tuning
from ..state import runs
from . import cleanup

REASON = "the runner was killed, or the host restarted"


def settle_if_ended(run: str) -> list[str]:
    folder = paths.RUNS / run
    # Two may fetch at once, and the second has to wait for this.
    with (folder / "private/plan.json").open("rb") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        with runs.locked() as lock:
            if not lock and runs.running() == run:
                raise Refusal(f"run {run} has been resumed meanwhile")
            return settle(folder, has_lock=bool(lock))


def settle(folder: Path, has_lock: bool) -> list[str]:
    """Returns what there is to say. Without the lock, what is on the host is another run's."""
    journal = runs.journal(folder)
    journal.release()
    host = journal.read_host()
    if not host or host["state"] != "running":
        return []
    journal.mend()
    said = cleanup.remove(runs.orders(folder)) if has_lock else []
    try:
        said += tuning.restore() if has_lock else []
    except Refusal as error:
        # The samples are to be fetched all the same.
        said.append(str(error))
    journal.host({**host, "state": "aborted", "reason": REASON})
    return [*said, f"aborted: {REASON}"]
