"""The runner's entry: two processes, so that the host is cleaned up even if one is killed.

Each imports the rest only when it needs it, which keeps the waiting one small.
"""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path


def _wait_for(runner: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: os.kill(runner, signal.SIGTERM))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    # Until it is reaped, its id cannot become another's.
    os.waitid(os.P_PID, runner, os.WEXITED | os.WNOWAIT)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.waitpid(runner, 0)


def main() -> None:
    """The only argument is the run's folder."""
    # Until there is a handler that closes the run.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    os.umask(0o022)
    child = os.fork()
    if not child:
        from . import worker

        worker.main()
        return
    _wait_for(child)
    from . import recovery

    for line in recovery.settle(Path(sys.argv[1]), has_lock=True):
        print(line, flush=True)
