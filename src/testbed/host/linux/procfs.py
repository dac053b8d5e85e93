"""Reading processes and system counters from /proc, and killing processes by id."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable

from ..common.errors import Refusal


@dataclass(frozen=True)
class Process:
    """One process, as /proc listed it."""

    pid: int
    parent: int
    name: str
    args: tuple[str, ...]

    def path(self, entry: str) -> Path:
        return Path("/proc", str(self.pid), entry)

    def read(self, entry: str) -> str:
        """Return the text of /proc/PID/ENTRY, or "" if the process is gone."""
        return read(f"/proc/{self.pid}/{entry}")

    def link(self, entry: str) -> str:
        return link(self.pid, entry)

    def is_on_this_host(self) -> bool:
        """Return whether it is in our PID namespace, and not in a nested container host."""
        return self.link("ns/pid") == os.readlink("/proc/self/ns/pid")

    def open_files(self) -> list[str]:
        """Return the paths of the process's open files."""
        try:
            return [self.link(f"fd/{entry}") for entry in os.listdir(self.path("fd"))]
        except OSError:
            return []


def link(pid: int, entry: str) -> str:
    """Return the target of the link /proc/PID/ENTRY, or "" if it cannot be read."""
    try:
        return os.readlink(f"/proc/{pid}/{entry}")
    except OSError:
        return ""


def read(path: str) -> str:
    """Return the text of a file in /proc, or "" if its process is gone.

    It makes half the system calls of `open`, which counts where every process is read.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return ""
    try:
        return b"".join(iter(lambda: os.read(descriptor, 1 << 14), b"")).decode(errors="replace")
    except OSError:
        return ""
    finally:
        os.close(descriptor)


def pids() -> set[int]:
    """Return the ids of all processes."""
    return set(map(int, filter(str.isdigit, os.listdir("/proc"))))


def described(ids: Iterable[int]) -> list[Process]:
    """List the processes with these ids, without zombies."""
    found = []
    for pid in ids:
        head, _, tail = read(f"/proc/{pid}/stat").rpartition(") ")
        if tail and not tail.startswith("Z"):
            args = tuple(read(f"/proc/{pid}/cmdline").split("\0")[:-1])
            found.append(Process(pid, int(tail.split()[1]), head.partition("(")[2], args))
    return found


def processes(wanted: Callable[[int], bool] = bool) -> list[Process]:
    """List the processes whose id `wanted` accepts, without zombies."""
    return described(filter(wanted, sorted(pids())))


def cpu_ticks() -> dict[str, int]:
    """Return the whole host's CPU time since boot, in clock ticks by category."""
    with open("/proc/stat") as stream:
        fields = [int(field) for field in stream.readline().split()[1:]]
    user, nice, system, _, iowait, irq, softirq, steal, guest, guest_nice = fields[:10]
    # The kernel counts a guest's time as user time too.
    guests = guest + guest_nice
    times = {"user": user + nice - guests, "system": system + irq, "iowait": iowait}
    return {**times, "softirq": softirq, "guest": guests, "steal": steal}


def memory() -> dict[str, int]:
    """Return the values of /proc/meminfo, in bytes."""
    lines = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    return {fields[0].rstrip(":"): int(fields[1]) << 10 for fields in lines}


def working_in(folder: Path) -> list[Process]:
    """Return the processes whose working directory is `folder`.

    It compares inodes, since a jailed process sees the folder under another path.
    """

    def is_there(pid: int) -> bool:
        try:
            return os.path.samefile(f"/proc/{pid}/cwd", folder)
        except OSError:
            return False

    return processes(is_there)


def descendants(roots: list[Process], table: list[Process]) -> list[Process]:
    """Return the children of `roots` in `table`, their children, and so on."""
    found: list[Process] = []
    parents = {root.pid for root in roots}
    while parents:
        children = [process for process in table if process.parent in parents]
        found += children
        parents = {child.pid for child in children}
    return found


def kill_all(find: Callable[[], list[Process]], timeout: float = 30) -> None:
    """SIGKILL what `find` returns until it returns nothing."""
    deadline, pause = time.monotonic() + timeout, 0.005
    while True:
        remaining = find()
        if not remaining:
            return
        if time.monotonic() > deadline:
            pids = ", ".join(str(entry.pid) for entry in remaining)
            raise Refusal(
                f"processes {pids} of a sandbox survive SIGKILL and would disturb every later "
                "sample; see `dmesg` for stuck I/O, and reboot the host"
            )
        for entry in remaining:
            with contextlib.suppress(ProcessLookupError):
                os.kill(entry.pid, signal.SIGKILL)
        time.sleep(pause)
        pause = min(2 * pause, 0.05)
