"""A lock file: exactly what each host of a run had installed. docs/locks.md has the format."""

from __future__ import annotations

from typing import Literal, TypedDict

from .components import Pin
from .images import ImageManifest
from .machine import Arch
from .stacks import Stack, Variant


class _LockedComponentOptional(TypedDict, total=False):
    # By name, the full version of each distribution package that it consists of.
    packages: dict[str, str]
    # Of its main program. A run records none for a component that only loads images.
    digest: str


class LockedComponent(_LockedComponentOptional):
    """A component's pin, and what that pin installed. Part of `LockedHost`."""

    pin: Pin


class LockedHost(TypedDict):
    """What one host of the run had. Part of `LockFile`."""

    # Such as "debian 13".
    system: str
    arch: Arch
    # The kernel's release. It is compared, and never installed.
    kernel: str
    # Those that passed their proof.
    stacks: list[str]
    components: dict[str, LockedComponent]
    variants: dict[str, Variant]
    # By path, the digests of shims and of a guest's kernel, image, VMM and helpers.
    files: dict[str, str]
    # The names of its images.
    images: list[str]


class LockFile(TypedDict):
    """The file that `testbed lock` writes, and `testbed_lock` names."""

    format: Literal[1]
    hosts: dict[str, LockedHost]
    # With the keys of `RunRecord.images`.
    images: dict[str, ImageManifest]
    # The name of the run. It is written last, so that a file that is cut off is noticed.
    run: str


class Lock(LockFile):
    """A lock as the planner uses it. Part of `Settings`."""

    # False for that of `testbed_reproduce`, which does without what can no longer be had.
    exact: bool
    # With the keys of `images`, the path of each image that came with the lock and is not cached.
    archives: dict[str, str]
    # The message that asks for the operator's consent. None if that is given, or not needed.
    consent_request: str | None


class ResolvedLock(TypedDict):
    """A lock's entry, resolved for the host that it is applied to. Part of `Plan`."""

    # The entry's name in the lock.
    entry: str
    kernel: str
    stacks: list[Stack]
    files: dict[str, str]
    # The digest of each image, by name.
    images: dict[str, str]


class Obstacle(TypedDict):
    """Something in a lock that a host cannot get. Preflight lists them for all hosts."""

    kind: Literal["revision", "installed", "download", "build", "image", "stack"]
    text: str


class HostObstacles(TypedDict):
    """The result of the module `locked_packages`, and of the action `lock_check`."""

    obstacles: list[Obstacle]


class DriftResult(TypedDict):
    """The result of the module `lock_drift`, and of the action `lock_verify`."""

    # One line for each difference from the lock.
    drift: list[str]
