"""Which filesystem and which devices lie under a path."""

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
    point: str
    fstype: str
    source: str
    device: str
    options: str
    # The folder of the filesystem that is seen at the point.
    root: str = "/"


def unescape(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def parse(mountinfo: str) -> list[Mount]:
    found = []
    for line in mountinfo.splitlines():
        before, _, after = line.partition(" - ")
        head, (fstype, source, options) = before.split(" "), after.split(" ", 2)
        root, point = map(unescape, head[3:5])
        found.append(Mount(point, fstype, unescape(source), head[2], options, root))
    return found


def table() -> list[Mount]:
    return parse(Path("/proc/self/mountinfo").read_text(errors="replace"))


def holding(path: str | Path, mounts: list[Mount] | None = None) -> Mount:
    """The mount that holds `path`, or would hold it once it is made."""
    real = Path(os.path.realpath(path))
    above = [mount for mount in mounts or table() if Path(mount.point) in (real, *real.parents)]
    # Of several mounts on one point, the last hides the others.
    return max(reversed(above), key=lambda mount: len(mount.point))


def unmounted(path: str, fstab: str) -> str | None:
    """A mount point of fstab at or above `path` on which nothing is mounted."""
    real = Path(os.path.realpath(path))
    for fields in (line.split() for line in fstab.splitlines()):
        if len(fields) > 1 and not fields[0].startswith("#"):
            point = Path(unescape(fields[1]))
            if point in (real, *real.parents) and holding(point).point != str(point):
                return str(point)
    return None


def block_device(mount: Mount) -> Path | None:
    """The mount's device in sysfs. btrfs has a made-up number, so its source is asked too."""
    numbers = [mount.device]
    if mount.source.startswith("/dev/") and os.path.exists(mount.source):
        node = os.stat(mount.source)
        if stat.S_ISBLK(node.st_mode):
            numbers.append(f"{os.major(node.st_rdev)}:{os.minor(node.st_rdev)}")
    return next(((SYS_BLOCK / n).resolve() for n in numbers if (SYS_BLOCK / n).exists()), None)


def whole(device: Path) -> Path:
    """The device that holds a partition. Any other device is its own."""
    return device.parent if (device / "partition").exists() else device


def disks(device: Path | None) -> list[str]:
    """The whole disks under a device, through partitions, LVM, RAID and encryption."""
    if device is None:
        return []
    disk = whole(device)
    lower = [disks(slave.resolve()) for slave in disk.glob("slaves/*")]
    return sorted({name for names in lower for name in names}) if lower else [disk.name]


def bytes_moved(device: Path | None) -> dict[str, int] | None:
    """What the device has read and written since boot."""
    fields = (read_text(device / "stat") or "").split() if device else []
    if len(fields) < 7:
        return None
    return {"read": int(fields[2]) * 512, "write": int(fields[6]) * 512}


def nearest(path: str | Path) -> Path:
    """The path itself, or the nearest folder above it that exists."""
    return next(p for p in (Path(path), *Path(path).parents) if os.path.exists(p))


def is_read_only(path: str | Path) -> bool:
    """After an error, newer kernels leave an ext4 marked `rw` and add `emergency_ro`."""
    flagged = bool(os.statvfs(nearest(path)).f_flag & os.ST_RDONLY)
    return flagged or "emergency_ro" in holding(path).options.split(",")


def free_bytes(path: str | Path) -> int:
    usage = os.statvfs(nearest(path))
    return usage.f_bavail * usage.f_frsize
