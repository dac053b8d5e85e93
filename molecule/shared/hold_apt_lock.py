"""Runs on a test host: holds an apt lock until apt has failed twice to take it.

The arguments are the lock file, and a file to create just before the lock is released.
"""

import ctypes
import fcntl
import os
import sys
from pathlib import Path

IN_CLOSE_WRITE = 8

lock_path, report_path = sys.argv[1:]
with open(lock_path, "w") as lock:
    fcntl.lockf(lock, fcntl.LOCK_EX)
    libc = ctypes.CDLL(None)
    events = libc.inotify_init()
    assert libc.inotify_add_watch(events, lock_path.encode(), IN_CLOSE_WRITE) >= 0
    # apt closes the file each time that it cannot lock it.
    for _ in range(2):
        os.read(events, 4096)
    Path(report_path).touch()
