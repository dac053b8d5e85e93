"""Finding the filesystem and the block devices that hold a path."""

from __future__ import annotations

import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from ..common.files import read_text

SYS_BLOCK = Path("/sys/dev/block")


@dataclass(frozen=True)
class Mount:
    """One line of /proc/self/mountinfo."""

    point: str
    fstype: str
    source: str
    device: str
    options: str
    # The folder within the filesystem that is mounted, which differs from / for a bind mount.
    root: str = "/"


def unescape(field: str) -> str:
    """Decode the octal escapes, such as that of a space, in a field of mountinfo or fstab."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def parse(mountinfo: str) -> list[Mount]:
    """Parse the text of a mountinfo file."""
    found = []
    for line in mountinfo.splitlines():
        before, _, after = line.partition(" - ")
        head, (fstype, source, options) = before.split(" "), after.split(" ", 2)
        root, point = map(unescape, head[3:5])
        found.append(Mount(point, fstype, unescape(source), head[2], options, root))
    return found


def table() -> list[Mount]:
    """Return this process's mounts."""
    return parse(Path("/proc/self/mountinfo").read_text(errors="replace"))


def holding(path: str | Path, mounts: list[Mount] | None = None) -> Mount:
    """Return the mount that holds `path`, or would hold it once it is created."""
    real = Path(os.path.realpath(path))
    above = [mount for mount in mounts or table() if Path(mount.point) in (real, *real.parents)]
    # Of several mounts on one point, the last hides the others.
    return max(reversed(above), key=lambda mount: len(mount.point))


def unmounted(path: str, fstab: str) -> str | None:
    """Return a mount point in fstab, at or above `path`, that is not mounted. None if none is."""
    real = Path(os.path.realpath(path))
    for fields in (line.split() for line in fstab.splitlines()):
        if len(fields) > 1 and not fields[0].startswith("#"):
            point = Path(unescape(fields[1]))
            if point in (real, *real.parents) and holding(point).point != str(point):
                return str(point)
    return None


def block_device(mount: Mount) -> Path | None:
    """Return the sysfs folder of a mount's device, or None if it has no block device.

    btrfs reports a virtual device number, so the mount's source is tried too.
    """
    numbers = [mount.device]
    if mount.source.startswith("/dev/") and os.path.exists(mount.source):
        node = os.stat(mount.source)
        if stat.S_ISBLK(node.st_mode):
            numbers.append(f"{os.major(node.st_rdev)}:{os.minor(node.st_rdev)}")
    return next(((SYS_BLOCK / n).resolve() for n in numbers if (SYS_BLOCK / n).exists()), None)


def whole(device: Path) -> Path:
    """Return the disk that holds a partition. Any other device is returned as it is."""
    return device.parent if (device / "partition").exists() else device


def disks(device: Path | None) -> list[str]:
    """Return the whole disks under a device, through partitions, LVM, RAID and encryption."""
    if device is None:
        return []
    disk = whole(device)
    lower = [disks(slave.resolve()) for slave in disk.glob("slaves/*")]
    return sorted({name for names in lower for name in names}) if lower else [disk.name]


def bytes_moved(device: Path | None) -> dict[str, int] | None:
    """Return the bytes that a device has read and written since boot, or None if unknown."""
    fields = (read_text(device / "stat") or "").split() if device else []
    if len(fields) < 7:
        return None
    return {"read": int(fields[2]) * 512, "write": int(fields[6]) * 512}


def nearest(path: str | Path) -> Path:
    """Return the path if it exists, otherwise its nearest parent that does."""
    return next(p for p in (Path(path), *Path(path).parents) if os.path.exists(p))


def is_read_only(path: str | Path) -> bool:
    """Return whether a path is on a read-only filesystem.

    After an error, newer kernels leave an ext4 marked `rw` and add `emergency_ro`.
    """
    flagged = bool(os.statvfs(nearest(path)).f_flag & os.ST_RDONLY)
    return flagged or "emergency_ro" in holding(path).options.split(",")


def free_bytes(path: str | Path) -> int:
    """Return the free space on a path's filesystem, without the part reserved for root."""
    usage = os.statvfs(nearest(path))
    return usage.f_bavail * usage.f_frsize
