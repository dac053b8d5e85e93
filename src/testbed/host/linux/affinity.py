"""Confining threads to CPUs and memory nodes without a cgroup. Their children inherit both."""

from __future__ import annotations

import contextlib
import ctypes
import os
from typing import Iterable, Iterator

from ..common import units
from ..common.files import read_text
from ..model.placement import Placement
from . import cpu_layout

_LIBC = ctypes.CDLL(None, use_errno=True)
# glibc has no functions for these system calls.
_CALLS = {
    "set_mempolicy": {"x86_64": 238, "aarch64": 237},
    "migrate_pages": {"x86_64": 256, "aarch64": 238},
}
_MPOL_BIND = 2
# The kernel's largest number of NUMA nodes.
_NODES = 1024


def _mask(nodes: Iterable[int]) -> ctypes.Array[ctypes.c_char]:
    bits = sum(1 << node for node in nodes if node < _NODES)
    return ctypes.create_string_buffer(bits.to_bytes(_NODES // 8, "little"))


def _call(name: str, *args: object) -> None:
    if _LIBC.syscall(ctypes.c_long(_CALLS[name][os.uname().machine]), *args) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def enter(placement: Placement) -> None:
    """Confine the calling thread to the placement's CPUs and memory nodes."""
    if "cpus" in placement:
        os.sched_setaffinity(0, units.cpu_numbers(placement["cpus"]))
    if "mems" in placement:
        nodes = _mask(units.cpu_numbers(placement["mems"]))
        _call("set_mempolicy", ctypes.c_long(_MPOL_BIND), nodes, ctypes.c_ulong(_NODES + 1))


@contextlib.contextmanager
def moved_to(cpus: str) -> Iterator[None]:
    """Run the calling thread on these CPUs for the length of the `with` block."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, units.cpu_numbers(cpus))
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def _threads(pids: Iterable[int]) -> Iterator[int]:
    """Yield the threads of those processes that still exist."""
    for pid in pids:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                name = read_text(f"/proc/{pid}/task/{thread}/comm") or ""
                # The kernel places io_uring's workers itself.
                if not name.startswith("iou-"):
                    yield int(thread)


def move(pids: list[int], placement: Placement) -> None:
    """Move running processes to the placement's CPUs, and their pages to its memory nodes.

    Their later pages are local to those CPUs for as long as the nodes have room.
    """
    cpus = units.cpu_numbers(placement["cpus"])
    # A thread that starts during the first pass may inherit the old CPUs.
    for _ in range(2):
        for thread in _threads(pids):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(thread, cpus)
    if "mems" in placement:
        wanted = units.cpu_numbers(placement["mems"])
        # The kernel refuses a node whose number is beyond those that it was built for.
        others = _mask({*(cpu_layout.allowed_nodes() or ())} - {*wanted})
        for pid in pids:
            # A process that has ended and is not yet reaped has no memory map.
            if read_text(f"/proc/{pid}/cmdline"):
                with contextlib.suppress(ProcessLookupError):
                    size = ctypes.c_ulong(_NODES + 1)
                    _call("migrate_pages", ctypes.c_long(pid), size, others, _mask(wanted))


def allowed(pids: Iterable[int]) -> set[int]:
    """Return the CPUs on which any thread of these processes may run."""
    cpus: set[int] = set()
    for thread in _threads(pids):
        with contextlib.suppress(ProcessLookupError):
            cpus |= os.sched_getaffinity(thread)
    return cpus
