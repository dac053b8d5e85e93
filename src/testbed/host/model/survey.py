"""What preflight finds on a host. The `survey` module makes it, and the planner reads it."""

from __future__ import annotations

from typing import TypedDict, final

from .machine import Drive, Machine
from .placement import CpuLayout
from .storage import DiskAction, DiskDeclaration


class DeviceFacts(TypedDict):
    """What the block devices under a folder or a disk can do. Part of a survey's entries."""

    # The kernel's names of the whole disks.
    disks: list[str]
    read_only: bool
    # Whether they accept discards, which `trim` needs.
    discard: bool
    # The smallest direct I/O, in bytes.
    sector: int


class SurveyedPath(DeviceFacts):
    """The filesystem under a storage path, which need not exist yet. Part of `Survey`."""

    # With symbolic links resolved.
    path: str
    exists: bool
    mount_point: str
    # A mount point of /etc/fstab at or above the path on which nothing is mounted.
    unmounted: str | None
    # Whether it is on the same filesystem as /.
    on_system: bool
    fstype: str
    source: str
    options: str
    drives: dict[str, Drive]
    # In bytes.
    free: int


@final
class SurveyedDisk(DeviceFacts):
    """A declared disk that may be used, and what provisioning will do to it. Part of `Survey`."""

    # Its device file.
    device: str
    action: DiskAction
    # In bytes.
    size: int
    drives: dict[str, Drive]


@final
class RefusedDisk(TypedDict):
    """A declared disk that was not found, or must not be touched. Part of `Survey`."""

    refusal: str


class SurveyedFolder(TypedDict):
    """The filesystem under one of the testbed's folders, or Podman's store. Part of `Survey`."""

    path: str
    fstype: str
    # Which of `nodev` and `noexec` it is mounted with.
    flags: list[str]
    # In bytes.
    free: int
    # The device number. Folders on one filesystem have the same.
    device: int


class Board(TypedDict):
    """What preflight needs to know of a Raspberry Pi. Part of `Survey`."""

    # In degrees Celsius.
    temperature: float | None
    # Whether vcgencmd answers, and the package to install if it is missing.
    vcgencmd: bool
    package: str | None


class HostRuns(TypedDict):
    """The runs on a host that the same command may have to pick up. Part of `Survey`."""

    running: str | None
    # Those whose results exist only on the host.
    unfetched: list[str]


class SurveyRequest(TypedDict):
    """The storage that a survey has to look at, by name. It is derived from the settings."""

    paths: dict[str, str]
    devices: dict[str, DiskDeclaration]


class ShortSurvey(Machine):
    """The part of a survey that disturbs no run. A busy host returns only this."""

    # Equal for two inventory names only if they are the same running machine.
    identity: str
    # The message for the operator, if a run or another playbook holds the host's lock.
    busy: str | None
    runs: HostRuns


class _SurveyOptional(TypedDict, total=False):
    # The code always writes these, but a stored survey may lack them.
    layout: CpuLayout
    # Why the kernel command line cannot be set. It is checked only for a given cgroup mode.
    boot_obstacle: str | None


class Survey(ShortSurvey, _SurveyOptional):
    """What an idle host is and can do. The `survey` module makes it for the planner."""

    # The device files that the suite's stacks need and the host has.
    nodes: list[str]
    # The IPv4 address at which other hosts reach it.
    address: str | None
    # None unless it is a Raspberry Pi.
    board: Board | None
    # Why /dev/kvm runs no guest. It is tested only if a stack needs it.
    kvm_obstacle: str | None
    # kvm_intel or kvm_amd, if the processor supports one.
    kvm_module: str | None
    # Both by storage name.
    devices: dict[str, SurveyedDisk | RefusedDisk]
    places: dict[str, SurveyedPath]
    # `state` and `prefix`, and `podman` if Podman uses the overlay driver.
    folders: dict[str, SurveyedFolder]
    # Why the system's Docker cannot be measured, or its configuration must not be changed.
    docker_obstacle: str | None
    # That of the system's Docker, or else of the one that apt would install.
    docker_version: str | None
