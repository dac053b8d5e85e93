"""Placement: a host's cores and memory nodes, and those that a case's sandboxes get."""

from __future__ import annotations

from typing import TypedDict


class Core(TypedDict):
    """A physical core of which the testbed may use every online thread. Part of `CpuLayout`."""

    cpus: list[int]
    # The NUMA nodes that list it. There are several only under NUMA emulation, as on a Pi.
    nodes: list[int]
    # Its index in the hardware's `core_types`.
    kind: int
    # The CPUs that share its last-level cache, as a list such as "0-7".
    cache: str | None
    # The scheduler's measure of its speed, and its highest frequency in kHz. 0 if unknown.
    capacity: int
    frequency: int


class MemoryNode(TypedDict):
    """A NUMA node with memory that the testbed may use. Part of `CpuLayout`."""

    number: int
    # In bytes.
    memory: int | None


class CpuLayout(TypedDict):
    """What placement can choose from. The survey reads it."""

    # Without those that have an isolated thread.
    cores: list[Core]
    # Empty if the kernel has no NUMA support.
    nodes: list[MemoryNode]


class Placement(TypedDict, total=False):
    """Where a sandbox and the programs around it run. Each value is a list such as "2-3,8".

    The planner gives one to a case. An empty one confines nothing.
    """

    cpus: str
    # The NUMA nodes that its memory has to be on. Absent if any will do.
    mems: str
    # The CPUs of a load generator on the host, and of the runner. Absent if the host has no room.
    client: str
    runner: str


class HostPlacement(Placement, total=False):
    """What `placement: auto` gave on one host. The plan carries it, and host.json records it."""

    # The number of cores in `cpus`.
    cores: int
    # The bytes in `mems`, if known.
    memory: int
    # Why nothing is placed. It then has no other key.
    reason: str
    # By how and why a case departs from it, the workloads that have such a case.
    exceptions: dict[str, list[str]]
