"""Counts the CPU time of one sandbox and its helpers.

It adds up their processes, and not a cgroup: the engines keep a shim, and Kata often its VMM,
outside the sandbox's cgroup, and `native` has none. A process that has ended still counts, since
the kernel adds its time to the parent that waits for it.
"""

from __future__ import annotations

import os
import re
import time
from typing import Callable, List, NamedTuple

from ..linux import cpu_time, procfs
from ..linux.cpu_time import Account, Times

# Picks a sandbox's topmost processes from a table. See `Sandbox.roots`.
FindRoots = Callable[[List[procfs.Process]], List[procfs.Process]]
# A runtime's command, such as `runc start`, has used fewer CPU seconds than this. A VMM has not.
_BRIEF = 0.1


class Usage(NamedTuple):
    """The CPU time of a sample's processes between two moments."""

    sandbox: Times
    # The runner and what it has started beside the sandbox: an engine's client, a load generator.
    beside: Times


def _is_init(pid: int) -> bool:
    """Return whether a process is the first of a PID namespace."""
    return bool(re.search(r"^NSpid:.*\t1$", procfs.read(f"/proc/{pid}/status"), re.M))


def _runner_seconds() -> Times:
    now = os.times()
    return Times(time.process_time(), now.user, now.system)


class Meter:
    """Reads a sandbox's processes when its tool begins, and again when it ends.

    Make it before the sandbox starts. It then looks only at newer processes, so a reading is quick
    even on a host that has thousands.
    """

    def __init__(self, find_roots: FindRoots) -> None:
        self._find_roots = find_roots
        self._older = procfs.pids()
        self._first: dict[int, Account] = {}
        self._runner = Times()
        self._inits: set[int] = set()
        # The ids of the sandbox's processes when the tool began.
        self.members: set[int] = set()
        # None before the end, or if the sandbox's time could not be read.
        self.usage: Usage | None = None

    def _newer(self) -> dict[int, Account]:
        return cpu_time.accounts(sorted(procfs.pids() - self._older))

    def _roots(self, table: dict[int, Account]) -> set[int]:
        roots = {root.pid for root in self._find_roots(procfs.described(table))}
        # Before Linux 6.4, a VMM's vhost workers are kernel threads that are named after it.
        workers = {f"vhost-{pid}" for pid in cpu_time.family(roots, table)}
        return roots | {pid for pid, entry in table.items() if entry.name in workers}

    def begin(self) -> None:
        """Take the first reading."""
        self._first, self._runner = self._newer(), _runner_seconds()
        self.members = cpu_time.family(self._roots(self._first), self._first)
        self._inits = set(filter(_is_init, self.members))

    def end(self) -> None:
        """Take the second reading, and set `usage`."""
        first, last, runner = self._first, self._newer(), _runner_seconds()
        remaining = {
            pid for pid in first.keys() & last.keys() if first[pid].started == last[pid].started
        }
        # No member is their parent, so their time has left the sandbox with them.
        left = {pid for pid in self.members - remaining if first[pid].parent not in self.members}
        if not self.members & remaining or self._has_lost_time(left):
            return
        members = cpu_time.family((self.members & remaining) | self._roots(last), last)
        self.usage = Usage(
            sandbox=_sum(last, members).minus(_sum(first, self.members - left)),
            beside=cpu_time.added(
                [_beside(last, members), runner.minus(self._runner)],
            ).minus(_beside(first, self.members)),
        )

    def _has_lost_time(self, left: set[int]) -> bool:
        """Return whether the sandbox had begun to end before the second reading was complete."""
        # With a PID namespace's first process the kernel kills the others, and nobody waits.
        for init in map(cpu_time.account, self._inits):
            if init is None or init.is_exiting:
                return True
        parents = {self._first[pid].parent for pid in self.members}
        return any(pid in parents or self._first[pid].times.total > _BRIEF for pid in left)


def _sum(table: dict[int, Account], pids: set[int]) -> Times:
    return cpu_time.added(table[pid].times for pid in pids)


def _beside(table: dict[int, Account], members: set[int]) -> Times:
    """Return the time of the sample's other processes.

    They are the runner's children, and process 1's, which has the shim of a client's sandbox.
    """
    adopters = (os.getpid(), 1)
    started = (pid for pid, entry in table.items() if entry.parent in adopters)
    return _sum(table, cpu_time.family(started, table) - members)
