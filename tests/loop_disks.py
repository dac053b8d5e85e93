"""Two small disks for a test: loop devices of image files, in a /dev that has no other disk."""

import contextlib
import os
import shutil
import stat
import struct
import subprocess
from pathlib import Path

from testbed.host.common import paths
from testbed.host.linux import disks, mounts
from testbed.host.provision import fstab
from tools import isolation

SIZE = 8 << 20


def run(*argv):
    environment = paths.ENVIRONMENT
    return subprocess.check_output(argv, env=environment, text=True).strip()


def _make_node(name):
    major, minor = map(int, Path("/sys/class/block", name, "dev").read_text().split(":"))
    os.mknod(f"/dev/{name}", stat.S_IFBLK | 0o600, os.makedev(major, minor))
    return Path("/dev", name)


class Bench:
    """`disk` is declared as `mine`, and `other` as `other`. `renew` makes both blank again."""

    def __init__(self, folder, disk, other):
        self.folder, self.disk, self.other = folder, disk, other
        self.undo = contextlib.ExitStack()

    def renew(self):
        self.undo.close()
        for mount in reversed(mounts.table()):
            if Path(mount.point).is_relative_to(self.folder):
                run("umount", mount.point)
        for device in (self.disk, self.other):
            if disks.partitions(device):
                run("partx", "--delete", device)
            Path(f"{device}p1").unlink(missing_ok=True)
            self.write(0, bytes(SIZE), device)
        shutil.rmtree(self.folder, ignore_errors=True)
        paths.MOUNTS.mkdir(parents=True)
        fstab.FSTAB.touch()

    def write(self, offset, data, device=None):
        with (device or self.disk).open("r+b") as stream:
            stream.seek(offset)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())

    def partition(self):
        """A DOS table with one Linux partition, from 1 to 7 MiB."""
        self.write(446, struct.pack("<4xB3xII48xH", 0x83, 2048, 12288, 0xAA55))
        run("partx", "--update", self.disk)
        return _make_node(f"{self.disk.name}p1")

    def mount(self, *args, point=None):
        point = point or self.folder / "theirs"
        point.mkdir(exist_ok=True)
        run("mount", *args, point)

    def stack_loop(self):
        """A third loop device, on top of `disk`. Its node is there only while losetup needs it."""
        control = os.makedev(10, 237)
        os.mknod("/dev/loop-control", stat.S_IFCHR | 0o600, control)
        name = Path(run("losetup", "--find").split()[0]).name
        os.unlink("/dev/loop-control")
        node = _make_node(name)
        try:
            # It fails if another program has taken that device meanwhile.
            run("losetup", "--read-only", node, self.disk)
            # A device that is detached while it is open goes when it is closed.
            self.undo.enter_context(node.open("rb"))
            run("losetup", "--detach", node)
        finally:
            node.unlink()

    def contents(self):
        return self.disk.read_bytes(), self.other.read_bytes()


@contextlib.contextmanager
def bench(folder, patch):
    """Whatever the code under test does then, it finds no disk but these, and no table but ours."""
    assert isolation.is_confined()
    state = folder / "state"
    for name, path in {"STATE": "", "MOUNTS": "mnt", "LEDGER": "ledger.json"}.items():
        patch.setattr(paths, name, state / path)
    patch.setattr(fstab, "FSTAB", state / "fstab")
    for name in ("_FSTAB", "_CRYPTTAB", "_SWAPS"):
        patch.setattr(disks, name, str(state / name[1:].lower()))
    with contextlib.ExitStack() as undo:
        devices = []
        for name in ("mine", "other"):
            (folder / name).write_bytes(bytes(SIZE))
            devices.append(Path(run("losetup", "--find", "--show", "--partscan", folder / name)))
            undo.callback(run, "losetup", "--detach", devices[-1])
        run("mount", "-t", "tmpfs", "only-ours", "/dev")
        undo.callback(run, "umount", "--lazy", "/dev")
        for name, minor in {"null": 3, "zero": 5, "urandom": 9}.items():
            os.mknod(f"/dev/{name}", stat.S_IFCHR | 0o666, os.makedev(1, minor))
        Path("/dev/disk/by-id").mkdir(parents=True)
        for name, device in zip(("mine", "other"), devices, strict=True):
            Path("/dev/disk/by-id", name).symlink_to(_make_node(device.name))
        made = Bench(state, *devices)
        undo.callback(made.renew)
        yield made
