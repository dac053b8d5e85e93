"""What the module `storage` leaves for `ansible.posix.mount` to do."""

from __future__ import annotations

from typing import Literal, TypedDict

from .task_results import ChangeResult


class MountTask(TypedDict):
    """The arguments of one call of `ansible.posix.mount`."""

    path: str
    src: str
    fstype: str
    opts: str
    # `present` only writes the line in fstab. The other two only mount.
    state: Literal["present", "ephemeral", "remounted"]


class StorageResult(ChangeResult):
    """The result of the module `storage`."""

    # The lines that fstab lacks, and then the mounts to make.
    fstab: list[MountTask]
    mounts: list[MountTask]
    # Whether systemd has to read fstab again between the two.
    reload: bool
