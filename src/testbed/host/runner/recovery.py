"""Closes a run whose runner could not, because it was killed or its host restarted."""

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
    """Recover a run before its results are fetched, and return the lines to log.

    Raises Refusal if the run is running again.
    """
    folder = paths.RUNS / run
    # Two control nodes may fetch at once, and the second has to wait for the first.
    with (folder / "private/plan.json").open("rb") as plan_file:
        fcntl.flock(plan_file, fcntl.LOCK_EX)
        with runs.locked() as lock:
            if not lock and runs.running() == run:
                raise Refusal(f"run {run} has been resumed meanwhile")
            return recover(folder, has_lock=bool(lock))


def recover(folder: Path, has_lock: bool) -> list[str]:
    """Mark a killed run as aborted, and return the lines to log. A closed run is left as it is.

    It cleans up and restores the tuning only with the host's lock. Without it, what is on the host
    belongs to another run.
    """
    journal = runs.journal(folder)
    journal.release()
    host = journal.read_host()
    if not host or host["state"] != "running":
        return []
    journal.drop_partial_lines()
    log_lines = []
    if has_lock:
        log_lines += cleanup.remove(runs.read_plan(folder))
        try:
            log_lines += tuning.restore()
        except Refusal as error:
            # The samples must still be fetched.
            log_lines.append(str(error))
    journal.close({**host, "state": "aborted", "reason": REASON})
    return [*log_lines, f"aborted: {REASON}"]
