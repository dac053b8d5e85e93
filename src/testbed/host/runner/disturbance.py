"""Detects what disturbed a sample: CPU steal by a hypervisor, swapping, and other programs.

Results are shared, so the evidence never names a program.
"""

from __future__ import annotations

import os
import re
import time
from typing import Mapping, NamedTuple, Tuple

from ..engines.meter import Usage
from ..linux import cpu_time, procfs
from ..model import Evidence, Flag, ForeignLoad, HostCpu

# The thresholds for a flag, in percent of one core. The last is wider, since it is for a
# difference of figures that the kernel samples at its ticks.
STEAL, FOREIGN, UNEXPLAINED = 5, 10, 20
# Visible load spoils a sandbox's CPU figures if it takes this share of all the host's CPUs.
_CROWDED = 0.1
# In bytes per second, read from or written to disks.
FOREIGN_IO = 4 << 20
# The shortest span to judge, in seconds, since the kernel counts CPU time in ticks of 10 ms.
_SHORTEST = 0.5
# The daemons that work for a sandbox. The CPU time of its ended processes is added to theirs.
_OURS = re.compile(r"dockerd|containerd|conmon|podman|crio|systemd|dbus|\(udev|init$")
# Each disturbance's flag, by its key in a sample's evidence.
_FLAGS: dict[str, Flag] = {"steal": "steal", "swapping": "swapping", "foreign_load": "foreign-load"}
# Most kernel threads also work for the samples. These never do, and exist only while they work.
_MAINTENANCE = re.compile(r"md\w+_(resync|reshape|recovery)")

# By a process's id and start time: a counter that includes its ended children, and its parent's id.
_Counts = Mapping[Tuple[int, int], Tuple[float, int]]


class Reading(NamedTuple):
    """A snapshot of the host's counters, taken before or after a sample."""

    time: float
    steal: int
    swapped: int
    # The CPU seconds and the bytes of disk I/O of other programs.
    others: _Counts
    moved: _Counts = {}
    maintenance: tuple[str, ...] = ()
    # In a container: the host's seconds in user mode, less those of all visible processes.
    unseen: float = 0.0


def sees_every_process() -> bool:
    """Return whether this is the first PID namespace, which alone has the kernel's threads."""
    kthreadd = cpu_time.account(2)
    return bool(kthreadd and kthreadd.is_kernel_thread)


def _moved(pid: int) -> int:
    counts = re.findall(r"^(?:read|write)_bytes: (\d+)", procfs.read(f"/proc/{pid}/io"), re.M)
    return sum(map(int, counts))


def _read() -> Reading:
    others, moved, maintenance = {}, {}, []
    table, ticks, own = cpu_time.accounts(procfs.pids()), procfs.cpu_ticks(), (1, os.getpid())
    for pid, entry in table.items():
        if entry.is_kernel_thread:
            if _MAINTENANCE.fullmatch(entry.name):
                maintenance.append(entry.name)
        elif pid not in own and not _OURS.match(entry.name):
            others[pid, entry.started] = (entry.times.total, entry.parent)
            moved[pid, entry.started] = (_moved(pid), entry.parent)
    pages = re.findall(r"^pswp(?:in|out) (\d+)", procfs.read("/proc/vmstat"), re.M)
    unseen = 0.0
    if not sees_every_process():
        seen = cpu_time.added(entry.times for entry in table.values())
        unseen = (ticks["user"] + ticks["guest"]) * cpu_time.TICK - seen.user - seen.guest
    swapped = sum(map(int, pages))
    return Reading(
        time.monotonic(), ticks["steal"], swapped, others, moved, tuple(maintenance), unseen
    )


class Watch:
    """Compares the host's counters before and after each sample.

    A sample that is too short to judge alone is judged together with those just before it.
    """

    def __init__(self) -> None:
        self._last = _read()

    def before_sample(self) -> None:
        """Take a new snapshot, unless the last one is recent."""
        if time.monotonic() - self._last.time > _SHORTEST:
            self._last = _read()

    def after_sample(self, with_unseen: bool = False) -> Evidence:
        """Return the evidence of each disturbance since the last snapshot. See `judge`."""
        if time.monotonic() - self._last.time < _SHORTEST:
            return {}
        before, self._last = self._last, _read()
        return judge(before, self._last, with_unseen)


def _inherited(before: _Counts, after: _Counts) -> float:
    """Return the old counts that parents took over from children that ended in between.

    The kernel adds an ended process's whole count to its parent's, where it would look like new
    work.
    """
    ended = {key[0]: entry for key, entry in before.items() if key not in after}
    counted, total = {pid for pid, _ in after}, 0.0
    for count, parent in ended.values():
        while parent in ended:
            parent = ended[parent][1]
        if parent in counted:
            total += count
    return total


def _growth(before: _Counts, after: _Counts) -> float:
    """Return the total growth of the processes' counters."""
    grown = sum(count - before.get(key, (0, 0))[0] for key, (count, _) in after.items())
    return grown - _inherited(before, after)


def judge(before: Reading, after: Reading, with_unseen: bool = False) -> Evidence:
    """Return the evidence of each disturbance that passed its threshold between two snapshots.

    `with_unseen` also looks for load from outside a host that is a container. That suits only idle
    sandboxes, since the time of those processes that nobody waits for is lost when a sandbox ends.
    """
    seconds = after.time - before.time
    found: Evidence = {}
    steal = 100 * (after.steal - before.steal) * cpu_time.TICK / seconds
    if steal > STEAL:
        found["steal"] = {"percent": round(steal, 1)}
    if after.swapped > before.swapped:
        found["swapping"] = {"pages": after.swapped - before.swapped}
    foreign: ForeignLoad = {}
    percent = 100 * _growth(before.others, after.others) / seconds
    if percent > FOREIGN:
        foreign["percent"] = round(percent, 1)
    unseen = 100 * (after.unseen - before.unseen) / seconds
    if with_unseen and unseen > UNEXPLAINED:
        foreign["unexplained"] = round(unseen, 1)
    moved = _growth(before.moved, after.moved) / seconds
    if moved > FOREIGN_IO:
        foreign["bytes_per_second"] = round(moved)
    if before.maintenance or after.maintenance:
        foreign["kernel"] = sorted({*before.maintenance, *after.maintenance})
    if foreign:
        found["foreign_load"] = foreign
    return found


def add_unexplained(found: Evidence, host: HostCpu, usage: Usage, kernel_works: bool) -> None:
    """Add to `found` the load in a tool's window that is no visible process's.

    `kernel_works` says that kernel threads and interrupts may be busy, as they are for a sample
    with file or network I/O. They never run in user mode, so then only that mode is compared.
    """
    own, scale = cpu_time.added(usage), 100 / host["seconds"]
    in_user_mode = host["user"] + host["guest"]
    rest = in_user_mode + host["system"] - own.total * scale
    if kernel_works:
        # A process's time is exact only in total, and includes the interrupts that came upon it.
        rest = min(rest + host["softirq"], in_user_mode - (own.user + own.guest) * scale)
    rest -= found.get("foreign_load", {}).get("percent", 0)
    # Many busy CPUs add up to a larger error.
    if rest > UNEXPLAINED + 0.05 * own.total * scale:
        found.setdefault("foreign_load", {})["unexplained"] = round(rest, 1)


def spoils_cpu(found: Evidence, attributed: bool, cpus: int) -> bool:
    """Return whether other load makes a sample's CPU figures and profile unfit to decide anything.

    A sandbox's own figure stands beside visible load for which the host has room.
    """
    foreign = found.get("foreign_load", {})
    tolerated = 100 * cpus * _CROWDED if attributed else 0
    return "unexplained" in foreign or foreign.get("percent", 0) > tolerated


def flags(found: Evidence) -> list[Flag]:
    """Return the sample's flag for each disturbance that `judge` found."""
    return [flag for key, flag in _FLAGS.items() if key in found]
