"""Storage on a host: folders, the tmpfs, and disks that the testbed formats and mounts."""

from __future__ import annotations

import os
import stat
from pathlib import Path
from typing import Mapping

from ..common import files, paths, process
from ..common.errors import Refusal
from ..linux import disks, mounts
from ..model import DiskDeclaration, Filesystem, HostStorage, TmpfsStorage, disk_of, host_storage_of
from ..state import ledger

FSTAB = Path("/etc/fstab")
# Each filesystem's package and command. ext4 would otherwise go on initialising during samples.
FILESYSTEMS = {
    "ext4": ("e2fsprogs", ["mkfs.ext4", "-F", "-m0", "-Elazy_itable_init=0,lazy_journal_init=0"]),
    "xfs": ("xfsprogs", ["mkfs.xfs", "-f"]),
    "btrfs": ("btrfs-progs", ["mkfs.btrfs", "-f"]),
}


def ensure(storage: Mapping[str, HostStorage], check: bool) -> list[str]:
    """Set up each storage of a plan that has a folder, and return the changes."""
    os.umask(0o022)
    # Every disk is judged before the first is touched.
    declared = _declared_disks(storage)
    decisions = {name: disks.decide(name, disk) for name, disk in declared.items()}
    if len({decision.device for decision in decisions.values()}) < len(decisions):
        raise Refusal(f"{' and '.join(decisions)} name the same disk; declare it once")
    changes = []
    for name, each in storage.items():
        if name in decisions:
            changes += _disk(name, declared[name], decisions[name], check)
        if each["kind"] == "tmpfs":
            changes += _tmpfs(each, check)
        elif host_storage_of(each):
            changes += _folder(Path(each["folder"]), check)
    return changes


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


def _tmpfs(tmpfs: TmpfsStorage, check: bool) -> list[str]:
    """Add the tmpfs to fstab, and mount or resize it."""
    point, size = tmpfs["folder"], f"size={tmpfs['free'] >> 10}k"
    changes = set_fstab(point, f"testbed {point} tmpfs {size},mode=0700,nosuid,nodev,nofail", check)
    mount = mounts.holding(point)
    if mount.point == point and size in mount.options.split(","):
        return changes
    if not check:
        Path(point).mkdir(exist_ok=True)
        again = ["-o", f"remount,{size}"] if mount.point == point else []
        process.output(["mount", *again, point], 300)
    return [*changes, f"mount {point} with {size}"]


def _disk(name: str, declared: DiskDeclaration, decision: disks.Decision, check: bool) -> list[str]:
    """Carry out the decision for a disk: format it if needed, add it to fstab and mount it."""
    device, filesystem = decision.device, declared["filesystem"]
    point = str(paths.mount_point(name))
    mount = mounts.holding(point)
    changes = []
    if mount.point == point and not (
        decision.action == "keep" and disks.is_device(mount.source, device)
    ):
        changes.append(f"unmount {point}")
        if not check:
            process.output(["umount", point], 600)
    if decision.action != "keep":
        changes.append(f"{decision.action.upper()} {device}, and make {filesystem} on it")
        if check:
            return [*changes, f"mount it on {point}, by UUID"]
        _format(decision, filesystem)
    # With nofail the boot does not wait, so a disk that shows up late may take its time.
    options = "defaults,nofail,x-systemd.device-timeout=10min"
    line = f"UUID={disks.probe(device)['UUID']} {point} {filesystem} {options}"
    changes += set_fstab(point, line, check)
    if mounts.holding(point).point != point:
        changes.append(f"mount {device} on {point}")
        if not check:
            Path(point).mkdir(parents=True, exist_ok=True)
            process.output(["mount", "-t", filesystem, str(device), point], 600)
    return changes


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


def set_fstab(point: str, entry: str | None, check: bool) -> list[str]:
    """Set the fstab line of a mount point, or remove it if `entry` is None.

    All other lines are kept byte for byte.
    """
    old = (FSTAB.read_bytes() if FSTAB.exists() else b"").splitlines(keepends=True)
    ours = [line for line in old if line.split()[1:2] == [point.encode()] and line[:1] != b"#"]
    wanted = [f"{entry} 0 0\n".encode()] if entry else []
    if ours == wanted:
        return []
    if not check:
        ledger.note("mounts", {point: None})
        kept = b"".join(line for line in old if line not in ours)
        end = b"\n" if wanted and kept and not kept.endswith(b"\n") else b""
        files.replace(FSTAB.resolve(), kept + end + b"".join(wanted))
        if paths.has_systemd():
            process.output(["systemctl", "daemon-reload"], 300)
    return [f"{FSTAB}: {entry or f'remove {point}'}"]
