"""Folds the output of `perf script` into call stacks, and tells the sandbox's from the rest.

Results are shared, so nothing of another program is kept but its weight.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Collection, Iterable, Iterator, NamedTuple

# The stacks that stand for all work outside the sandbox, and for the time inside its guest.
OUTSIDE, GUEST = "[outside the sandbox]", "[guest]"
# What stands in place of a process's name for the kernel's threads, and for an idle CPU.
KERNEL, IDLE = "[kernel]", "swapper"
# The fields of `perf script` that `fold` reads.
FIELDS = "comm,pid,period,ip,sym,dso"

_HEADING = re.compile(r"(.*?) +(-?\d+) +(\d+) *$")
_FORK = re.compile(r"PERF_RECORD_FORK\((-?\d+):-?\d+\):\((-?\d+):-?\d+\)")
_FRAME = re.compile(r"\s+[0-9a-f]+ (.*?) \((.*)\)$")
_KERNEL_FILE = re.compile(r"\[(?!unknown|vdso|vsyscall)|vmlinux|.*\.ko(\.\w+)?$")
_IDLE_FRAMES = frozenset(("do_idle_[k]", "cpu_startup_entry_[k]"))
# Where KVM takes an interrupt that arrived while the guest ran: on Intel, on AMD and on arm64.
_LEFT_GUEST = re.compile(
    r";(vmx_do_interrupt\w*|\w*_irqoff|vcpu_enter_guest|vcpu_run|kvm_arch_vcpu_ioctl_run)"
    r"[\w.]*_\[k\]$"
)


class _Event(NamedTuple):
    """One sample of perf."""

    name: str
    pid: int
    weight: int
    # The innermost first.
    frames: list[str]


def _events(lines: Iterable[str], members: set[int]) -> Iterator[_Event]:
    """Yield each sample, and meanwhile add to `members` the processes that its members start."""
    first, event = frozenset(members), None
    for line in lines:
        if line.startswith("\t"):
            frame = _FRAME.match(line)
            if frame and event:
                file = frame[2].replace(" (deleted)", "").rpartition("/")[2]
                in_kernel = _KERNEL_FILE.match(file)
                event.frames.append(f"{frame[1]}_[k]" if in_kernel else f"{file}`{frame[1]}")
        elif fork := _FORK.search(line):
            child, parent = int(fork[1]), int(fork[2])
            if parent in members:
                members.add(child)
            elif child not in first:
                # The id may be in use for the second time.
                members.discard(child)
        elif "PERF_RECORD_" not in line and (heading := _HEADING.match(line)):
            event = _Event(heading[1], int(heading[2]), int(heading[3]), [])
        elif event and not line.strip():
            yield event
            event = None


def _owner(event: _Event, members: set[int]) -> str | None:
    """Return the name under which to keep a sample, or None if it is another program's.

    In a container, every task outside has the id 0, and the name of any one of them.
    """
    if event.pid in members:
        return event.name
    if not _IDLE_FRAMES.isdisjoint(event.frames):
        return IDLE
    return KERNEL if "kthread_[k]" in event.frames else None


def fold(lines: Iterable[str], pids: Collection[int]) -> Counter[str]:
    """Fold samples into PROCESS;CALLER;...;LEAF stacks with their weights.

    `pids` are the sandbox's processes; those that they start belong to it too. A kernel frame is
    written SYMBOL_[k], and any other FILE`SYMBOL.
    """
    found: Counter[str] = Counter()
    members = set(pids)
    for event in _events(lines, members):
        owner = _owner(event, members)
        if owner is None:
            parts = [OUTSIDE]
        else:
            kept = (f for f in event.frames if event.pid in members or f.endswith("_[k]"))
            parts = [owner, *reversed(list(kept))]
        found[";".join(part.strip().replace(";", ":") for part in parts)] += event.weight
    return found


def with_guest(stacks: Counter[str], event: str, guest_share: float) -> Counter[str]:
    """Return the stacks with one more for the time inside the guest, if there was any.

    `guest_share` is that time's share of the sandbox's CPU time. Cycles are counted on the host
    alone, so the guest's are added. The clock's ticks in a guest arrive as KVM leaves it.
    """
    found = Counter(stacks)
    if not guest_share:
        return found
    own = [stack for stack in stacks if stack.partition(";")[0] not in (OUTSIDE, KERNEL, IDLE)]
    if event == "cycles":
        on_host = sum(stacks[stack] for stack in own)
        # The share is counted in ticks, which may all have fallen into the guest.
        found[GUEST] = round(on_host * guest_share / max(1 - guest_share, 0.001))
    else:
        found[GUEST] = sum(found.pop(stack) for stack in own if _LEFT_GUEST.search(stack))
    return found
