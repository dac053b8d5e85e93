"""The block devices under a filesystem: which they are, what they can do, and their counters."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path
from typing import Sequence

from ..common.files import read_text
from ..model import DeviceFacts
from . import mounts

SYS = Path("/sys")
_TEST_WRITE = 64 << 10


def members(mount: mounts.Mount) -> list[Path]:
    """Return the sysfs folders of a mount's devices. A btrfs filesystem may have several."""
    device = mounts.block_device(mount)
    if device is None:
        return []
    if mount.fstype == "btrfs":
        for link in SYS.glob(f"fs/btrfs/*/devices/{device.name}"):
            return sorted(member.resolve() for member in link.parent.iterdir())
    return [device]


def disks(mount: mounts.Mount) -> list[str]:
    """Return the names of all whole disks under a mount."""
    return sorted({name for member in members(mount) for name in mounts.disks(member)})


def _limits(devices: Sequence[Path], name: str) -> list[int]:
    return [int(read_text(mounts.whole(device) / "queue" / name) or 0) for device in devices]


def _facts(devices: Sequence[Path], read_only: bool) -> DeviceFacts:
    return {
        "disks": sorted({name for device in devices for name in mounts.disks(device)}),
        "read_only": read_only,
        "discard": any(_limits(devices, "discard_max_bytes")),
        "sector": max([512, *_limits(devices, "logical_block_size")]),
    }


def describe_place(path: str) -> DeviceFacts:
    """Describe the devices under a folder, which need not exist yet."""
    return _facts(members(mounts.holding(path)), mounts.is_read_only(path))


def describe_disk(node: Path, point: Path) -> DeviceFacts:
    """Describe a whole disk, which is or will be mounted on `point`."""
    device = (SYS / "class/block" / node.name).resolve()
    mounted = device in members(mounts.holding(point))
    locked = read_text(device / "ro") == "1"
    return _facts([device], locked or (mounted and mounts.is_read_only(point)))


def _counting(device: Path) -> list[Path]:
    """Return the devices whose I/O counters include the I/O of this one.

    With NVMe's native multipath, a partition, or on older kernels the namespace too, stays at zero.
    The counts are in the hidden device of each path: nvme0c0n1 for nvme0n1.
    """
    whole = mounts.whole(device)
    for candidate in (device, whole):
        if any((mounts.bytes_moved(candidate) or {}).values()):
            return [candidate]
    namespace = re.fullmatch(r"(nvme\d+)(n\d+)", whole.name)
    paths = sorted(SYS.glob(f"block/{namespace[1]}c*{namespace[2]}")) if namespace else []
    return paths or [device]


def bytes_moved(devices: Sequence[Path]) -> dict[str, int] | None:
    """Return the devices' total bytes read and written since boot. None if any has no counters."""
    readings = [reading for reading in map(mounts.bytes_moved, devices) if reading]
    if not devices or len(readings) < len(devices):
        return None
    return {key: sum(reading[key] for reading in readings) for key in ("read", "write")}


def counters(folder: str | Path) -> list[Path]:
    """Return the devices that count a folder's I/O. Empty if a test write does not show there."""
    devices = [path for member in members(mounts.holding(folder)) for path in _counting(member)]
    before = bytes_moved(devices)
    if before is None:
        return []
    with tempfile.TemporaryFile(dir=mounts.nearest(folder), buffering=0) as stream:
        stream.write(os.urandom(_TEST_WRITE))
        os.fsync(stream.fileno())
    after = bytes_moved(devices)
    return devices if after and after["write"] - before["write"] >= _TEST_WRITE else []
