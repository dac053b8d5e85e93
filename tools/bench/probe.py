"""Runs on a host: prints the cores that its other processes use, and the runner's memory."""

from __future__ import annotations

import os
import re
import sys
import time
from pathlib import Path


def _read(pid: str, name: str) -> str:
    try:
        return Path("/proc", pid, name).read_text(errors="replace")
    except OSError:
        return ""


def _others() -> dict[str, list[str]]:
    """The fields of `stat` from the state on, for all but this process and those above it."""
    pids = filter(str.isdigit, os.listdir("/proc"))
    found = {pid: _read(pid, "stat").rpartition(") ")[2].split() for pid in pids}
    pid = str(os.getpid())
    while found[pid][1] not in ("0", "1"):
        pid = found.pop(pid)[1]
    return {pid: fields for pid, fields in found.items() if fields}


def _seconds() -> float:
    """The CPU seconds of the other processes, including their children that have ended."""
    ticks = sum(int(field) for fields in _others().values() for field in fields[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def _memory() -> int:
    """The proportional set size of the runner and its follower, in bytes."""
    ours = (
        pid
        for pid in _others()
        if re.search("runner.pyz|sshd-session|flock", _read(pid, "cmdline"))
    )
    sizes = re.findall(r"^Pss: +(\d+)", "".join(_read(pid, "smaps_rollup") for pid in ours), re.M)
    return sum(map(int, sizes)) << 10


if __name__ == "__main__":
    span, before, peak = int(sys.argv[1]), _seconds(), 0
    for _ in range(span):
        time.sleep(1)
        peak = max(peak, _memory())
    print((_seconds() - before) / span, peak)
