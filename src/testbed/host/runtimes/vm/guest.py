"""A guest's size and filesystem: what is asked, and the check of what it reports from inside."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Mapping, NamedTuple

from ...common import units
from ...common.errors import InvalidResult, Refusal
from ...model import (
    FittedCase,
    Resources,
    Stack,
    StackRecord,
)

# A guest's kernel keeps some of its memory to itself.
_LEAST_SHARE, _KERNEL = 0.9, 128 << 20
# The size of a test guest. A VMM may not support all of a large host's CPUs.
SMALL: Resources = {"cpus": 1, "memory": "512m"}


class Size(NamedTuple):
    """A guest's number of CPUs and its memory."""

    cpus: int
    mebibytes: int

    def __str__(self) -> str:
        return f"{self.cpus} {'CPU' if self.cpus == 1 else 'CPUs'} and {self.mebibytes} MiB"


def runtime_release(stack: Stack) -> tuple[int, ...]:
    """The version of the stack's runtime as numbers. Raises Refusal if the pin has none such."""
    runtime = stack["components"]["runtime"]
    try:
        return units.release(runtime["version"])
    except ValueError as error:
        raise Refusal(
            f"the version of {runtime['name']} decides its configuration, but {error}; fix the pin"
        ) from error


def sized(stack: Stack, case: FittedCase) -> Stack:
    """The stack with the guest that the plan has chosen for this case."""
    return {**stack, "guest": case["guest"]} if stack["guest"] and "guest" in case else stack


def size(stack: Stack | StackRecord, resources: Resources) -> Size:
    """A guest's size: that of the resources, or where they give none, the stack's `guest`."""
    default = stack["guest"]
    if default is None:
        raise ValueError("the stack starts no guest")
    cpus = default["cpus"]
    if "cpuset" in resources:
        cpus = len(units.cpu_numbers(resources["cpuset"]))
    memory = units.size_bytes(resources.get("memory", default["memory"]))
    return Size(int(resources.get("cpus", cpus)), memory >> 20)


def check_size(asked: Size, seen: Mapping[str, str]) -> None:
    """Raise InvalidResult unless the guest reported the CPUs and the memory that were asked."""
    if not seen.get("cpus") or not seen.get("memory"):
        raise InvalidResult("the guest did not report its CPUs and memory")
    cpus, memory = len(units.cpu_numbers(seen["cpus"])), int(seen["memory"]) << 10
    whole = asked.mebibytes << 20
    if cpus != asked.cpus or not _LEAST_SHARE * whole - _KERNEL < memory <= whole:
        raise InvalidResult(
            f"the guest has {cpus} CPU(s) and {units.mebibytes(memory)}, but was to have "
            f"{asked.cpus} and {asked.mebibytes} MiB"
        )


def check_kernel(image: Path, seen: Mapping[str, str]) -> None:
    """Raise InvalidResult if the guest reported another kernel than the one in `image`.

    A kernel that is not compressed holds the words with which /proc/version begins.
    """
    banners = re.findall(rb"Linux version \d\S* ", image.read_bytes())
    if banners and not seen["kernel"].encode().startswith(tuple(banners)):
        raise InvalidResult(f"the guest runs {seen['kernel']!r}, which is not {image}")


def takes_disk(stack: Stack) -> bool:
    """Whether a folder of the host reaches the guest as a disk, rather than being shared."""
    settings = stack["settings"]
    shares_nothing = stack["guest"] is not None and "shared_fs" not in settings
    return shares_nothing or settings.get("block", False)


def check_filesystem(stack: Stack, on_disk: bool, seen: Mapping[str, str]) -> None:
    """Raise InvalidResult unless the guest's file was on the filesystem that its variant names.

    A runtime that cannot attach a disk or map a file would silently share it instead.
    """
    shared = {"virtio-fs": "virtiofs", "9p": "9p"}.get(stack["settings"].get("shared_fs", ""))
    wanted = "ext4" if on_disk or not shared else shared
    if seen.get("filesystem") != wanted:
        raise InvalidResult(f"the guest's file was on {seen.get('filesystem')}, not on {wanted}")
    options = seen.get("options", "").split(",")
    if stack["settings"].get("dax") and not on_disk and not {"dax", "dax=always"} & {*options}:
        raise InvalidResult(f"the guest mounted virtiofs without DAX ({seen.get('options')})")
