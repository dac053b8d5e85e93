"""Detects what disturbed a sample: CPU steal by a hypervisor, swapping, and other programs."""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from typing import Mapping, NamedTuple, Tuple

from ..common.files import read_text
from ..linux import procfs
from ..model import Evidence, Flag, ForeignLoad

# The thresholds for a flag, in percent of one core.
STEAL, FOREIGN = 5, 10
# In bytes per second, read from or written to disks.
FOREIGN_IO = 4 << 20
# The shortest span to judge, in seconds, since the kernel counts CPU time in ticks of 10 ms.
_SHORTEST = 0.5
# The daemons that work for a sandbox. The CPU time of its ended processes is added to theirs.
_OURS = re.compile(r"dockerd|containerd|conmon|podman|crio|systemd|dbus|\(udev|init$")
# Each disturbance's flag, by its key in a sample's evidence.
_FLAGS: dict[str, Flag] = {"steal": "steal", "swapping": "swapping", "foreign_load": "foreign-load"}
_KERNEL_THREAD = 0x200000
# Most kernel threads also work for the samples. These never do, and exist only while they work.
_MAINTENANCE = re.compile(r"md\w+_(resync|reshape|recovery)")

# By a process's id and start time: its name, a counter that includes its ended children, and its
# parent's id.
_Counts = Mapping[Tuple[str, str], Tuple[str, int, str]]


class Reading(NamedTuple):
    """A snapshot of the host's counters, taken before or after a sample."""

    time: float
    steal: int
    swapped: int
    # The CPU ticks and the bytes of disk I/O of other programs.
    others: _Counts
    moved: _Counts = {}
    maintenance: tuple[str, ...] = ()


def _moved(pid: str) -> int:
    counts = re.findall(r"^(?:read|write)_bytes: (\d+)", read_text(f"/proc/{pid}/io") or "", re.M)
    return sum(map(int, counts))


def _read() -> Reading:
    ticks, moved, maintenance = {}, {}, []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        head, _, tail = (read_text(f"/proc/{pid}/stat") or "").rpartition(") ")
        name, fields = head.partition("(")[2], tail.split()
        if not fields or int(pid) in (1, os.getpid()):
            continue
        if int(fields[6]) & _KERNEL_THREAD:
            if _MAINTENANCE.fullmatch(name):
                maintenance.append(name)
        elif not _OURS.match(name):
            ticks[pid, fields[19]] = (name, sum(map(int, fields[11:15])), fields[1])
            moved[pid, fields[19]] = (name, _moved(pid), fields[1])
    pages = re.findall(r"^pswp(?:in|out) (\d+)", read_text("/proc/vmstat") or "", re.M)
    steal, swapped = procfs.cpu_ticks()["steal"], sum(map(int, pages))
    return Reading(time.monotonic(), steal, swapped, ticks, moved, tuple(maintenance))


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

    def after_sample(self) -> Evidence:
        """Return the evidence of each disturbance since the last snapshot."""
        if time.monotonic() - self._last.time < _SHORTEST:
            return {}
        before, self._last = self._last, _read()
        return judge(before, self._last)


def _inherited(before: _Counts, after: _Counts) -> int:
    """Return the old counts that parents took over from children that ended in between.

    The kernel adds an ended process's whole count to its parent's, where it would look like new
    work.
    """
    ended = {key[0]: entry for key, entry in before.items() if key not in after}
    counted, total = {pid for pid, _ in after}, 0
    for _, count, parent in ended.values():
        while parent in ended:
            parent = ended[parent][2]
        if parent in counted:
            total += count
    return total


def _growth(before: _Counts, after: _Counts) -> tuple[int, str | None]:
    """Return the total growth of the processes' counters, and the name that grew most."""
    work: Counter[str] = Counter()
    for key, (name, count, _) in after.items():
        work[name] += count - before.get(key, ("", 0))[1]
    busiest = max(work, key=work.__getitem__, default=None)
    return sum(work.values()) - _inherited(before, after), busiest


def judge(before: Reading, after: Reading) -> Evidence:
    """Return the evidence of each disturbance that passed its threshold between two snapshots."""
    seconds = after.time - before.time
    percent = 100 / os.sysconf("SC_CLK_TCK") / seconds
    found: Evidence = {}
    steal = (after.steal - before.steal) * percent
    if steal > STEAL:
        found["steal"] = {"percent": round(steal, 1)}
    if after.swapped > before.swapped:
        found["swapping"] = {"pages": after.swapped - before.swapped}
    foreign: ForeignLoad = {}
    ticks, busiest = _growth(before.others, after.others)
    if ticks * percent > FOREIGN:
        foreign.update({"percent": round(ticks * percent, 1), "most": busiest})
    moved, busiest = _growth(before.moved, after.moved)
    if moved / seconds > FOREIGN_IO:
        foreign.update({"bytes_per_second": round(moved / seconds), "most_io": busiest})
    if before.maintenance or after.maintenance:
        foreign["kernel"] = sorted({*before.maintenance, *after.maintenance})
    if foreign:
        found["foreign_load"] = foreign
    return found


def flags(found: Evidence) -> list[Flag]:
    """Return the sample's flag for each disturbance that `judge` found."""
    return [flag for key, flag in _FLAGS.items() if key in found]
