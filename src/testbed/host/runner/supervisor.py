"""The runner's entry point: a worker and a supervisor that cleans up if the worker is killed.

Each of the two processes imports the rest only when it needs it, which keeps the supervisor small.
"""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path


def _wait_for(runner: int) -> None:
    """Wait for the worker to end, passing SIGTERM on to it."""
    signal.signal(signal.SIGTERM, lambda *_: os.kill(runner, signal.SIGTERM))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    # Do not reap it yet: its id could be reused while the handler may still signal it.
    os.waitid(os.P_PID, runner, os.WEXITED | os.WNOWAIT)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.waitpid(runner, 0)


def main() -> None:
    """Fork the worker, wait for it, and recover its run. The only argument is the run's folder."""
    # SIGTERM stays blocked until there is a handler that closes the run.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    os.umask(0o022)
    child = os.fork()
    if not child:
        from . import worker

        worker.main()
        return
    _wait_for(child)
    from . import recovery

    for line in recovery.recover(Path(sys.argv[1]), has_lock=True):
        print(line, flush=True)
