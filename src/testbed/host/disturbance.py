"""What else went on during a sample: time stolen by a hypervisor, swapping, and others' work."""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from typing import Any, Dict, NamedTuple, Tuple

from . import procfs
from .files import read_text

# In percent of one core.
STEAL, FOREIGN = 5, 10
# The kernel counts CPU time in ticks of 10 ms.
_SHORTEST = 0.5
# The daemons that work for a sandbox. The times of its own processes end up with them too.
_OURS = re.compile(r"dockerd|containerd|conmon|podman|crio|systemd|dbus|\(udev|init$")
_KERNEL_THREAD = 0x200000

# By a process's id and start, its name, its ticks with those of its ended children, and its parent.
_Ticks = Dict[Tuple[str, str], Tuple[str, int, str]]


class Reading(NamedTuple):
    time: float
    steal: int
    swapped: int
    others: _Ticks


def _others() -> _Ticks:
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        head, _, tail = (read_text(f"/proc/{pid}/stat") or "").rpartition(") ")
        name, fields = head.partition("(")[2], tail.split()
        if not fields or int(pid) in (1, os.getpid()) or int(fields[6]) & _KERNEL_THREAD:
            continue
        if not _OURS.match(name):
            found[pid, fields[19]] = (name, sum(map(int, fields[11:15])), fields[1])
    return found


def _read() -> Reading:
    pages = re.findall(r"^pswp(?:in|out) (\d+)", read_text("/proc/vmstat") or "", re.M)
    return Reading(time.monotonic(), procfs.cpu_ticks()["steal"], sum(map(int, pages)), _others())


class Watch:
    """Samples that are too short to judge alone are judged with those just before them."""

    def __init__(self) -> None:
        self._last = _read()

    def before_sample(self) -> None:
        if time.monotonic() - self._last.time > _SHORTEST:
            self._last = _read()

    def after_sample(self) -> dict[str, Any]:
        """Each flag that applies, with its evidence."""
        if time.monotonic() - self._last.time < _SHORTEST:
            return {}
        before, self._last = self._last, _read()
        return judge(before, self._last)


def _handed_on(before: _Ticks, after: _Ticks) -> int:
    """An ended process gives its earlier ticks to its parent too, where those are counted."""
    ended = {key[0]: entry for key, entry in before.items() if key not in after}
    counted, total = {pid for pid, _ in after}, 0
    for _, ticks, parent in ended.values():
        while parent in ended:
            parent = ended[parent][2]
        total += ticks * (parent in counted)
    return total


def judge(before: Reading, after: Reading) -> dict[str, Any]:
    percent = 100 / os.sysconf("SC_CLK_TCK") / (after.time - before.time)
    work: Counter[str] = Counter()
    for key, (name, ticks, _) in after.others.items():
        work[name] += ticks - before.others.get(key, ("", 0))[1]
    gone = _handed_on(before.others, after.others)
    steal, foreign = (after.steal - before.steal) * percent, (sum(work.values()) - gone) * percent
    found: dict[str, Any] = {}
    if steal > STEAL:
        found["steal"] = {"percent": round(steal, 1)}
    if after.swapped > before.swapped:
        found["swapping"] = {"pages": after.swapped - before.swapped}
    if foreign > FOREIGN:
        found["foreign-load"] = {"percent": round(foreign, 1), "most": work.most_common(1)[0][0]}
    return found
