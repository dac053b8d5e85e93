"""The CPU time of single processes, with that of the children that they have waited for."""

from __future__ import annotations

import os
import time
from typing import Iterable, NamedTuple

from . import procfs

TICK = 1 / os.sysconf("SC_CLK_TCK")
_EXITING, _KERNEL_THREAD = 0x4, 0x200000


class Times(NamedTuple):
    """Seconds of CPU time. `total` is more exact than the sum of the others, which are in ticks."""

    total: float = 0.0
    user: float = 0.0
    system: float = 0.0
    guest: float = 0.0

    def minus(self, other: Times) -> Times:
        return Times(*(mine - theirs for mine, theirs in zip(self, other)))


def added(times: Iterable[Times]) -> Times:
    """Return the sum of each kind of time."""
    return Times(*map(sum, zip(*times)))


class Account(NamedTuple):
    """One process's line in /proc/PID/stat."""

    pid: int
    parent: int
    name: str
    # In ticks since boot. It tells the process from a later one with the same id.
    started: int
    is_kernel_thread: bool
    # Also true of a zombie, whose times can still be read.
    is_exiting: bool
    times: Times


def _own_seconds(pid: int) -> float | None:
    """Read the clock that clock_getcpuclockid(3) gives for a process, which counts nanoseconds."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        return None


def account(pid: int) -> Account | None:
    """Return a process's account, or None if it is gone."""
    head, _, tail = procfs.read(f"/proc/{pid}/stat").rpartition(") ")
    fields = tail.split()
    if not fields:
        return None
    user, system, children_user, children_system = (int(n) * TICK for n in fields[11:15])
    # The kernel counts a guest's time as user time too.
    guest = (int(fields[40]) + int(fields[41])) * TICK
    own = _own_seconds(pid) or user + system
    flags = int(fields[6])
    return Account(
        pid=pid,
        parent=int(fields[1]),
        name=head.partition("(")[2],
        started=int(fields[19]),
        is_kernel_thread=bool(flags & _KERNEL_THREAD),
        is_exiting=bool(flags & _EXITING),
        times=Times(
            total=own + children_user + children_system,
            user=user + children_user - guest,
            system=system + children_system,
            guest=guest,
        ),
    )


def accounts(pids: Iterable[int]) -> dict[int, Account]:
    """Return the accounts of those of these processes that exist, by id."""
    return {entry.pid: entry for entry in map(account, pids) if entry}


def family(roots: Iterable[int], table: dict[int, Account]) -> set[int]:
    """Return the ids of those `roots` that are in `table`, and of all their descendants in it."""
    found: set[int] = set()
    generation = table.keys() & set(roots)
    while generation:
        found |= generation
        generation = {pid for pid, entry in table.items() if entry.parent in generation} - found
    return found
