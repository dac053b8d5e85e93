"""The storage that file workloads use: as an inventory declares it, and as a plan resolves it.

mypy notices no misspelt key in `"key" in storage` or `storage.get("key")`. So other code picks a
member of a union with the functions at the end of this file, and then indexes it with `[]`.
"""

from __future__ import annotations

from typing import Literal, TypedDict, Union, final

from .machine import Drive

Filesystem = Literal["ext4", "xfs", "btrfs"]
# `keep` reuses the testbed's filesystem, `format` is for a blank disk, and `wipe` destroys data.
DiskAction = Literal["keep", "format", "wipe"]
DiskKind = Literal["disk", "nvme", "microsd"]
StorageKind = Literal["rootfs", "container-tmpfs", "tmpfs", "folder"]


class _DeclarationOptional(TypedDict, total=False):
    # Only under a name of the operator's own. Any other name is its kind.
    kind: DiskKind
    # Run fstrim before the first sample.
    trim: bool
    # Consent to measure the filesystem that the system is on.
    system_disk: bool


@final
class FolderDeclaration(_DeclarationOptional):
    """An entry of `testbed_storage` that names a folder on a mounted disk."""

    path: str


class _DiskDeclarationOptional(_DeclarationOptional, total=False):
    # Exactly one of these two is set. `id` is a name under /dev/disk/by-id.
    id: str
    serial: str
    # Consent to destroy the data that has this token.
    wipe: str
    # Fill 90% of the disk once before the first sample.
    precondition: bool


@final
class DiskDeclaration(_DiskDeclarationOptional):
    """An entry of `testbed_storage` that names a whole disk for the testbed to mount."""

    filesystem: Filesystem
    # Consent to format the disk if it is blank.
    format: bool


@final
class TmpfsDeclaration(TypedDict, total=False):
    """The entry `tmpfs` of `testbed_storage`."""

    # In bytes. The default is half of the host's memory.
    size: int


# A checked entry of `testbed_storage`. The survey and the planner read it from the settings.
StorageDeclaration = Union[FolderDeclaration, DiskDeclaration, TmpfsDeclaration]


@final
class SandboxStorage(TypedDict):
    """Storage that exists only inside a sandbox: its root filesystem, or a tmpfs of its own."""

    kind: Literal["rootfs", "container-tmpfs"]


@final
class TmpfsStorage(TypedDict):
    """A tmpfs that the testbed mounts on the host and binds into each sandbox."""

    kind: Literal["tmpfs"]
    folder: str
    fstype: str
    source: str
    # Its size in bytes.
    free: int


class _BlockStorageOptional(TypedDict, total=False):
    # The smallest direct I/O, in bytes.
    sector: int
    # By the kernel's name of each disk.
    drives: dict[str, Drive]
    # Each is present only if the inventory turns it on.
    trim: bool
    precondition: bool


class _BlockStorage(_BlockStorageOptional):
    kind: Literal["folder"]
    # The testbed's own folder on that filesystem.
    folder: str
    fstype: str
    # The device that has to be mounted there.
    source: str
    # In bytes.
    free: int


@final
class FolderStorage(_BlockStorage):
    """A folder on a disk that the operator has mounted."""

    # The mount options.
    options: str
    # The kernel's names of the whole disks under it.
    disks: list[str]


@final
class DiskStorage(_BlockStorage):
    """A whole disk that provisioning mounts, after formatting it if `action` says so."""

    # Its key in `testbed_storage`.
    name: str
    device: DiskDeclaration
    action: DiskAction


@final
class MissingStorage(TypedDict):
    """Storage that a suite uses and the host lacks. Its cases are skipped."""

    kind: Literal["folder"]
    # The skip reason.
    skip: str


# The shapes on a disk.
BlockStorage = Union[FolderStorage, DiskStorage]
# The shapes with a `folder` on the host, which provisioning sets up.
HostStorage = Union[TmpfsStorage, FolderStorage, DiskStorage]
# One storage of a plan. The planner makes it; provisioning, the runner and the report read it.
# `kind` is the tag. Of the three shapes of kind `folder`, one has `skip` and one has `device`.
Storage = Union[SandboxStorage, TmpfsStorage, FolderStorage, DiskStorage, MissingStorage]


def host_storage_of(storage: Storage) -> HostStorage | None:
    """The storage if it has a folder on the host, otherwise None."""
    return storage if "folder" in storage else None


def block_storage_of(storage: Storage) -> BlockStorage | None:
    """The storage if it is on a disk, whoever mounted that, otherwise None."""
    if storage["kind"] == "folder" and "skip" not in storage:
        return storage
    return None


def disk_of(storage: Storage) -> DiskStorage | None:
    """The storage if it is a whole disk that the testbed mounts and may format, otherwise None."""
    return storage if "device" in storage else None


def missing_storage_of(storage: Storage) -> MissingStorage | None:
    """The storage if the host lacks it, otherwise None."""
    return storage if "skip" in storage else None


def folder_declaration_of(declaration: StorageDeclaration) -> FolderDeclaration | None:
    """The declaration if it names a folder, otherwise None."""
    return declaration if "path" in declaration else None


def disk_declaration_of(declaration: StorageDeclaration) -> DiskDeclaration | None:
    """The declaration if it names a whole disk, otherwise None."""
    return declaration if "filesystem" in declaration else None
