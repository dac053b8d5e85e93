"""Finding a disk by its stable name, and deciding whether it may be formatted. Only reads."""

from __future__ import annotations

import errno
import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from ..common import paths, process
from ..common.errors import Refusal
from ..common.files import read_text
from ..model import DiskAction, DiskDeclaration
from . import mounts, procfs

LABEL = "testbed"
# The prefix of the kernel's device names, by kind of storage.
DEVICE_NAMES = {"nvme": "nvme", "microsd": "mmcblk"}
_BLOCK = Path("/sys/class/block")
_SWAPS, _FSTAB, _CRYPTTAB = "/proc/swaps", "/etc/fstab", "/etc/crypttab"
_MIB = 1 << 20


@dataclass(frozen=True)
class Decision:
    """What provisioning may do with a disk: `keep` its filesystem, `format` it, or `wipe` it."""

    device: Path
    action: DiskAction
    size: int


@dataclass(frozen=True)
class Facts:
    """The facts about a disk that `judge` decides on."""

    device: Path
    size: int
    # Each way in which the disk or one of its partitions is in use.
    uses: list[str]
    label: str | None
    filesystem: str | None
    read_only: bool
    partitioned: bool
    # The partition tables and filesystems on the disk and on its partitions.
    signatures: list[str]
    # Reads the disk, and returns whether it looks blank, and its wipe token.
    contents: Callable[[], tuple[bool, str]]


def _whole_disks() -> dict[str, str]:
    """Return each disk's serial by kernel name, without eMMC boot areas, which repeat one."""
    argv = ["lsblk", "--nodeps", "--json", "--output=NAME,SERIAL"]
    rows = json.loads(process.output(argv, 120) or '{"blockdevices": []}')["blockdevices"]
    return {
        row["name"]: (row["serial"] or read_text(_BLOCK / row["name"] / "serial") or "").strip()
        for row in rows
        if not re.fullmatch(r"mmcblk\d+(boot\d+|rpmb)", row["name"])
    }


def find(name: str, declared: DiskDeclaration) -> Path:
    """Return the device file of a declared disk. Kernel names can change at every boot."""
    if "id" in declared:
        link = Path("/dev/disk/by-id", declared["id"])
        if not link.exists():
            raise Refusal(f"there is no disk {link}; see `ls /dev/disk/by-id` on the host")
        device = link.resolve()
    else:
        serials = _whole_disks()
        named = [disk for disk, serial in serials.items() if serial == declared["serial"]]
        if len(named) != 1:
            there = ", ".join(f"{serial} ({disk})" for disk, serial in serials.items() if serial)
            raise Refusal(
                f"{len(named)} disks have the serial {declared['serial']!r}; the host has "
                f"{there or 'no disk with a serial'}; correct the serial, or name the disk by `id`"
            )
        device = Path("/dev", named[0])
    if (_BLOCK / device.name / "partition").exists():
        raise Refusal(f"{device} is a partition; name a whole disk, or mount it and give `path`")
    kind = declared.get("kind", name)
    if not device.name.startswith(DEVICE_NAMES.get(kind, "")):
        raise Refusal(f"{device} is no {kind} device; name the right disk, or declare it as `disk`")
    return device


def partitions(device: Path) -> list[Path]:
    """Return the device files of a disk's partitions."""
    found = (_BLOCK / device.name).glob(f"{device.name}*/partition")
    return sorted(Path("/dev", marker.parent.name) for marker in found)


def probe(device: Path) -> dict[str, str]:
    """Return blkid's tags for a device, read from the device itself and not from a cache."""
    result = process.run(["blkid", "--probe", "--output", "export", str(device)], 120)
    # blkid exits with 2 if it finds nothing, and also if the device is not there.
    if result.status not in (0, 2) or not device.exists():
        raise Refusal(
            f"blkid cannot tell what is on {device} ({result.complaint()}), so it is left alone; "
            f"see `wipefs {device}` and `dmesg` on the host"
        )
    return {k: v.replace("\\ ", " ") for k, v in re.findall(r"^(\w+)=(.*)$", result.text, re.M)}


def is_device(path: str, device: Path) -> bool:
    """Return whether `path` refers to the same block device as `device`."""
    try:
        return Path(path).is_block_device() and os.stat(path).st_rdev == device.stat().st_rdev
    except OSError:
        return False


def _uses(part: Path, own_point: str) -> Iterator[str]:
    """Yield a description of each use of a disk or partition, except a mount on `own_point`."""
    sysfs = (_BLOCK / part.name).resolve()
    for mount in mounts.table():
        if mount.point != own_point and mounts.block_device(mount) == sysfs:
            yield f"{part} is mounted on {mount.point}"
    for holder in sysfs.glob("holders/*"):
        yield f"{part} is part of {holder.name} (LVM, RAID or encryption)"
    if any(is_device(line.split()[0], part) for line in _lines(_SWAPS)):
        yield f"{part} is swap"
    for backing in _BLOCK.glob("loop*/loop/backing_file"):
        if is_device(read_text(backing) or "", part):
            yield f"{part} backs {backing.parents[1].name}"
    tags = probe(part)
    aliases = {"PARTUUID": "PART_ENTRY_UUID", "PARTLABEL": "PART_ENTRY_NAME"}
    for table, column in ((_FSTAB, 0), (_CRYPTTAB, 1)):
        for fields in (line.split() for line in _lines(table)):
            if len(fields) > 1 and fields[1] != own_point:
                tag, _, value = mounts.unescape(fields[column]).partition("=")
                tagged = tags.get(aliases.get(tag, tag), "").lower() == value.strip('"').lower()
                if (value and tagged) or is_device(fields[column], part):
                    yield f"{part} is in {table}"


def _lines(path: str) -> list[str]:
    """Return a file's lines, without blank lines and comments."""
    lines = (line.strip() for line in (read_text(path) or "").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def is_claimed(device: Path) -> bool:
    """Return whether the kernel holds the device exclusively, as it does for any mount."""
    try:
        os.close(os.open(device, os.O_RDONLY | os.O_EXCL))
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        return True
    return False


def _claims(device: Path, parts: list[Path]) -> Iterator[str]:
    """Yield the uses that `_uses` cannot see: exclusive holds by the kernel, and open files."""
    if is_claimed(device):
        yield f"the kernel has {device} in use, as for a mount that cannot be seen from here"
    for entry in procfs.processes():
        # udev looks at a disk for a moment whenever it has changed.
        if "udev" not in entry.name and {*map(str, parts)} & {*entry.open_files()}:
            yield f"process {entry.pid} ({entry.name}) has {device} open"


def _contents(device: Path, size: int) -> tuple[bool, str]:
    """Sample the device's data, and return whether it looks blank, and its wipe token."""
    spread = [size // 256 * step // 4096 * 4096 for step in range(1, 256)]
    reads = [(0, 4 * _MIB), (max(size - _MIB, 0), _MIB), *((offset, 4096) for offset in spread)]
    digest, blank = hashlib.sha256(str(size).encode()), True
    with device.open("rb", buffering=0) as stream:
        # What was written through a partition is not in the whole disk's cache.
        os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        for offset, length in reads:
            data = os.pread(stream.fileno(), length, offset)
            digest.update(data)
            # Erased flash reads as all zeros or all ones.
            blank = blank and (not data.strip(b"\0") or not data.strip(b"\xff"))
    return blank, f"data-{digest.hexdigest()[:12]}"


def decide(name: str, declared: DiskDeclaration) -> Decision:
    """Find and examine a declared disk, and decide what may be done with it."""
    return judge(examine(find(name, declared), str(paths.mount_point(name))), declared)


def examine(device: Path, own_point: str) -> Facts:
    """Gather the facts about a disk. The testbed's mount on `own_point` does not count as a use."""
    parts = [device, *partitions(device)]
    tags = [probe(part) for part in parts]
    size = int(read_text(_BLOCK / device.name / "size") or 0) * 512
    mounted = mounts.holding(own_point)
    ours_mounted = mounted.point == own_point and is_device(mounted.source, device)
    uses = [use for part in parts for use in _uses(part, own_point)]
    if not uses and not ours_mounted:
        uses = list(_claims(device, parts))
    return Facts(
        device=device,
        size=size,
        uses=uses,
        label=tags[0].get("LABEL"),
        filesystem=tags[0].get("TYPE"),
        read_only=read_text(_BLOCK / device.name / "ro") == "1",
        partitioned=len(parts) > 1,
        signatures=[each[key] for each in tags for key in ("PTTYPE", "TYPE") if key in each],
        contents=lambda: _contents(device, size),
    )


def judge(disk: Facts, declared: DiskDeclaration) -> Decision:
    """Decide whether to keep, format or wipe a disk, or raise Refusal.

    A disk that is in use is always refused, whatever the inventory consents to.
    """
    device = disk.device
    if disk.uses:
        raise Refusal(
            f"{device} is in use, and is never formatted: {'; '.join(disk.uses)}. Name another "
            "disk, or give a folder on this one as `path`"
        )
    if disk.label == LABEL and disk.filesystem == declared["filesystem"]:
        return Decision(device, "keep", disk.size)
    if disk.read_only:
        raise Refusal(f"{device} is read-only; check its write protection")
    if not declared["format"]:
        raise Refusal(
            f"{device} has no {declared['filesystem']} filesystem of the testbed; add `format: "
            "true` to have it formatted, or mount it yourself and give the folder as `path`"
        )
    blank, token = disk.contents()
    if blank and not disk.signatures and not disk.partitioned:
        return Decision(device, "format", disk.size)
    if declared.get("wipe") != token:
        raise Refusal(
            f"{device} holds data ({', '.join(disk.signatures) or 'of no known kind'}). To destroy "
            f"exactly this data, add `wipe: {token}`"
        )
    return Decision(device, "wipe", disk.size)
