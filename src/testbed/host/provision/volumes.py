"""Storage on a host: folders, the tmpfs, and disks that the testbed formats.

`prepare` decides and formats, the role `storage` mounts with a stock module, and `finish` checks.
"""

from __future__ import annotations

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import Mapping

from ..common import paths, process
from ..common.errors import Refusal
from ..linux import disks, mounts
from ..model import DiskDeclaration, Filesystem, HostStorage, TmpfsStorage, disk_of
from ..model.mounting import MountTask
from ..state import ledger
from . import fstab

# Each filesystem's package and command. ext4 would otherwise go on initialising during samples.
FILESYSTEMS = {
    "ext4": ("e2fsprogs", ["mkfs.ext4", "-F", "-m0", "-Elazy_itable_init=0,lazy_journal_init=0"]),
    "xfs": ("xfsprogs", ["mkfs.xfs", "-f"]),
    "btrfs": ("btrfs-progs", ["mkfs.btrfs", "-f"]),
}


@dataclass
class Work:
    """Every change to the storage, and those of them that are left to `ansible.posix.mount`."""

    changes: list[str] = field(default_factory=list)
    fstab: list[MountTask] = field(default_factory=list)
    mounts: list[MountTask] = field(default_factory=list)


def prepare(storage: Mapping[str, HostStorage], check: bool) -> Work:
    """Do all for a plan's storage that comes before mounting, and note the rest in the ledger."""
    os.umask(0o022)
    # Every disk is judged before the first is touched.
    declared = _declared_disks(storage)
    decisions = {name: disks.decide(name, disk) for name, disk in declared.items()}
    if len({decision.device for decision in decisions.values()}) < len(decisions):
        raise Refusal(f"{' and '.join(decisions)} name the same disk; declare it once")
    work = Work()
    for name, each in storage.items():
        if name in decisions:
            is_mounted = _disk(name, declared[name], decisions[name], work, check)
            if not is_mounted:
                continue
        if each["kind"] == "tmpfs":
            _tmpfs(each, work, check)
        else:
            work.changes += _folder(Path(each["folder"]), check)
    return work


def finish(storage: Mapping[str, HostStorage], check: bool) -> Work:
    """Check that each disk is on its mount point, and make the testbed's folder on it."""
    work = Work()
    for name, declared in _declared_disks(storage).items():
        device, point = disks.find(name, declared), str(paths.mount_point(name))
        if not _is_mounted(device, point):
            raise Refusal(
                f"{device} is not mounted on {point}; see `journalctl -e` on the host for what "
                "unmounted it, and provision again"
            )
        work.changes += _folder(Path(storage[name]["folder"]), check)
    return work


def _is_mounted(device: Path, point: str) -> bool:
    mount = mounts.holding(point)
    return mount.point == point and disks.is_device(mount.source, device)


def _declared_disks(storage: Mapping[str, HostStorage]) -> dict[str, DiskDeclaration]:
    """Return the declaration of each storage that is a whole disk, by name."""
    whole_disks = {name: disk_of(each) for name, each in storage.items()}
    return {name: disk["device"] for name, disk in whole_disks.items() if disk}


def _folder(folder: Path, check: bool) -> list[str]:
    """Create a storage folder. An existing path is refused unless it is a folder owned by root."""
    if os.path.lexists(folder):
        status = folder.lstat()
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != 0:
            raise Refusal(f"{folder} is not a folder of root's, so it is not ours; move it away")
        return []
    if not check:
        ledger.note("folders", {str(folder): None})
        folder.mkdir(mode=0o700)
    return [f"make {folder}"]


def _add_to_fstab(line: MountTask, work: Work, check: bool) -> None:
    changes, left = fstab.prepare(line, check)
    work.changes += changes
    work.fstab += left


def _add_mount(mount: MountTask, work: Work, check: bool) -> None:
    if not check:
        ledger.note("mounts", {mount["path"]: None})
        Path(mount["path"]).mkdir(parents=True, exist_ok=True)
    work.mounts.append(mount)


def _tmpfs(tmpfs: TmpfsStorage, work: Work, check: bool) -> None:
    """Add to `work` what it takes to have the tmpfs in fstab, and mounted with its size."""
    point, size = tmpfs["folder"], f"size={tmpfs['free'] >> 10}k"
    options = f"{size},mode=0700,nosuid,nodev"
    task: MountTask = {
        "path": point,
        "src": "testbed",
        "fstype": "tmpfs",
        "opts": options,
        "state": "ephemeral",
    }
    _add_to_fstab({**task, "opts": f"{options},nofail", "state": "present"}, work, check)
    mount = mounts.holding(point)
    if mount.point == point:
        if size in mount.options.split(","):
            return
        task["state"] = "remounted"
    work.changes.append(f"mount {point} with {size}")
    _add_mount(task, work, check)


def _disk(
    name: str, declared: DiskDeclaration, decision: disks.Decision, work: Work, check: bool
) -> bool:
    """Format a disk if the decision says so, and add its line and its mount to `work`.

    Returns whether it is mounted already.
    """
    device, filesystem = decision.device, declared["filesystem"]
    point = str(paths.mount_point(name))
    stays = decision.action == "keep" and _is_mounted(device, point)
    if mounts.holding(point).point == point and not stays:
        work.changes.append(f"unmount {point}")
        if not check:
            process.output(["umount", point], 600)
    if decision.action != "keep":
        work.changes.append(f"{decision.action.upper()} {device}, and make {filesystem} on it")
        if check:
            work.changes.append(f"mount it on {point}, and add it to {fstab.FSTAB} by UUID")
            return False
        _format(decision, filesystem)
    line: MountTask = {
        "path": point,
        "src": f"UUID={disks.probe(device)['UUID']}",
        "fstype": filesystem,
        # With nofail the boot does not wait, so a disk that shows up late may take its time.
        "opts": "defaults,nofail,x-systemd.device-timeout=10min",
        "state": "present",
    }
    _add_to_fstab(line, work, check)
    if stays:
        return True
    work.changes.append(f"mount {device} on {point}")
    # In check mode another disk may still be there, which the stock module would refuse.
    if mounts.holding(point).point != point:
        # By the device that was judged: a cloned disk has the same UUID.
        mount: MountTask = {**line, "src": str(device), "opts": "defaults", "state": "ephemeral"}
        _add_mount(mount, work, check)
    return False


def _format(decision: disks.Decision, filesystem: Filesystem) -> None:
    """Create the filesystem, after a last check that the disk is not in use."""
    device = str(decision.device)
    if disks.is_claimed(decision.device):
        raise Refusal(
            f"{device} has come into use since it was checked, and is not formatted; see `lsblk` "
            "on the host"
        )
    if decision.action == "wipe":
        for part in (*disks.partitions(decision.device), decision.device):
            process.output(["wipefs", "--all", "--force", str(part)], 600)
        if disks.partitions(decision.device):
            process.output(["partx", "--delete", device], 600)
    process.output([*FILESYSTEMS[filesystem][1], "-L", disks.LABEL, device], 7200)
    if os.path.exists("/run/udev/control"):
        # systemd unmounts a filesystem of fstab whose UUID udev has not yet announced.
        process.output(["udevadm", "trigger", "--settle", device], 600)
