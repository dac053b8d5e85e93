"""The files that a workload reads or writes, and the proof of where they lie."""

from __future__ import annotations

import contextlib
import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping, NamedTuple

from ..common import paths, units
from ..common.errors import InvalidResult, SampleFailed
from ..engines import ENGINES, wrapper
from ..engines.base import Spec
from ..linux import devices, disks, mounts
from ..runtimes.vm import ext4, guest

FILE = "workload.dat"
SANDBOX_FILE = f"{paths.DATA_MOUNT}/{FILE}"
# Room beside the file, so that no sample fills its filesystem.
HEADROOM = 64 << 20
_CHUNK = 1 << 20
READ_ONLY_REMEDY = "look for disk errors with `dmesg`, then mount it read-write"


class Contents(NamedTuple):
    # What is filled beforehand, and the room for that and for what the tool makes.
    files: Mapping[str, int]
    size: int
    cache: str | None


def _read_only(place: str | Path) -> str | None:
    if mounts.is_read_only(place):
        return f"{mounts.holding(place).point} has become read-only; {READ_ONLY_REMEDY}"
    return None


def _check_writable(place: str | Path) -> None:
    reason = _read_only(place)
    if reason:
        raise SampleFailed(reason)


class Target:
    """One storage for the samples of one case. These two kinds exist only inside a sandbox."""

    def __init__(self, storage: Mapping[str, Any], contents: Contents, own_kernel: bool) -> None:
        self.storage = storage
        self.files, self.size, self.cache = contents
        self._own_kernel = own_kernel
        self.on_device = storage["kind"] in ("folder", "rootfs")
        self._tmpfs = self.size + HEADROOM if storage["kind"] == "container-tmpfs" else None
        self._data_roots: dict[str, str] = {}
        self._counters: dict[str, list[Path]] = {}

    def _place(self, stack: Mapping[str, Any]) -> str:
        name, engine = stack["engine"], ENGINES[stack["engine"]]
        if name not in self._data_roots:
            self._data_roots[name] = engine.data_root(stack["client"])
        return self._data_roots[name]

    def counters(self, stack: Mapping[str, Any]) -> list[Path]:
        """The devices that count the files' I/O, as `before_sample` has found them."""
        return self._counters[self._place(stack)] if self.on_device else []

    def _find_counters(self, place: str) -> None:
        if self.on_device and place not in self._counters:
            self._counters[place] = devices.counters(place)

    def fault(self) -> str | None:
        """What has gone wrong with the storage itself, which explains a failed sample."""
        return next(filter(None, map(_read_only, self._data_roots.values())), None)

    def _check_room(self, place: str, needed: int) -> None:
        free = mounts.free_bytes(place)
        if free < needed:
            raise SampleFailed(
                f"{place} has {units.mebibytes(free)} free, and the sample needs "
                f"{units.mebibytes(needed)}; make room or lower size"
            )

    def before_sample(self, stack: Mapping[str, Any]) -> None:
        if self.on_device:
            place = self._place(stack)
            _check_writable(place)
            self._check_room(place, self.size + HEADROOM)
            self._find_counters(place)
        self._drop_caches()

    def _drop_caches(self) -> None:
        """Never those of a kernel that the host shares. Only clean pages can be dropped."""
        if self.cache == "cold" and self._own_kernel:
            os.sync()
            Path("/proc/sys/vm/drop_caches").write_text("3")

    def attach(self, spec: Spec) -> Spec:
        return replace(spec, tmpfs=self._tmpfs, root_room=(self.size + HEADROOM) * self.on_device)

    def after_sample(self, ok: bool) -> None:
        """The file went with its sandbox."""

    def steps_inside(self, stack: Mapping[str, Any]) -> list[list[str]]:
        """The commands that prepare the files within the sandbox."""
        steps = [wrapper.fill(f"{paths.DATA_MOUNT}/{n}", size) for n, size in self.files.items()]
        return steps + self._on_each_file("iflag=nocache", "count=0") * (self.cache == "cold")

    def _on_each_file(self, *options: str) -> list[list[str]]:
        return [["dd", f"if={paths.DATA_MOUNT}/{n}", *options, "status=none"] for n in self.files]

    def check_inside(self, stack: Mapping[str, Any], seen: Mapping[str, str]) -> None:
        if stack["guest"] and not self._tmpfs:
            guest.check_filesystem(stack, False, seen)
        found = (seen.get("mount"), seen.get("filesystem"))
        if self._tmpfs and found != (paths.DATA_MOUNT, "tmpfs"):
            raise InvalidResult(f"{paths.DATA_MOUNT} was not a tmpfs of its own: {found}")
        if not self._tmpfs and found[0] != "/":
            raise InvalidResult(f"{paths.DATA_MOUNT} was not on the root filesystem: {found}")

    def remove(self) -> None:
        """Nothing lasts from one sample to the next."""


class BoundTarget(Target):
    """A folder of the host, bound into each sandbox. Every stack gets the very same file.

    A guest that takes a disk gets a copy of that file, in a filesystem that lies beside it.
    """

    def __init__(self, storage: Mapping[str, Any], contents: Contents, own_kernel: bool) -> None:
        super().__init__(storage, contents, own_kernel)
        self._folder = Path(storage["folder"], "scratch")
        self._disk = Path(storage["folder"], paths.DATA_DISK)
        self._token = os.urandom(8).hex()
        self._filled = False
        self._source: str | None = storage.get("source")

    def _place(self, stack: Mapping[str, Any]) -> str:
        return str(self.storage["folder"])

    def _mounted(self) -> bool:
        mount = mounts.holding(self._folder)
        return (mount.fstype, mount.source) == (self.storage["fstype"], self._source)

    def check_mount(self) -> None:
        """Under a missing mount lies the system disk."""
        if "device" in self.storage:
            self._source = str(disks.find(self.storage["name"], self.storage["device"]))
        if not self._mounted() or not self._folder.parent.is_dir():
            raise SampleFailed(
                f"{self._folder.parent} is not on {self._source} ({self.storage['fstype']}); "
                "mount it and run playbooks/provision.yml"
            )
        _check_writable(self._folder)

    def fault(self) -> str | None:
        return _read_only(self._folder)

    def before_sample(self, stack: Mapping[str, Any]) -> None:
        self.check_mount()
        try:
            self._prepare(stack)
        except OSError as error:
            raise SampleFailed(
                f"cannot prepare the files in {self._folder} ({error.strerror}); look for disk "
                "errors with `dmesg`"
            ) from error

    def _prepare(self, stack: Mapping[str, Any]) -> None:
        self._find_counters(self._place(stack))
        if not self._filled:
            self._fill()
        if guest.takes_disk(stack) and not self._disk.exists():
            self._check_room(self.storage["folder"], ext4.size_for(self.size) + HEADROOM)
            ext4.make(self._folder, self._disk, self.size)
        self._check_room(self.storage["folder"], HEADROOM // 2)
        plain = [self._folder / name for name in self.files]
        measured = [self._disk] if guest.takes_disk(stack) else plain
        for path in filter(Path.exists, (*plain, self._disk)):
            with path.open("rb", buffering=0) as stream:
                # Only clean pages can be evicted, and the last sample's writes are not this one's.
                os.fsync(stream.fileno())
                os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                while self.cache == "warm" and path in measured and stream.read(_CHUNK):
                    pass
        self._drop_caches()

    def attach(self, spec: Spec) -> Spec:
        disk = self._disk if guest.takes_disk(spec.stack) else None
        return replace(spec, bind=self._folder, disk=disk)

    def after_sample(self, ok: bool) -> None:
        """A tool's own files go. So does the disk of a guest that was killed, being unclean."""
        self._filled = self._filled and bool(self.files)
        if not ok and self._mounted():
            try:
                self._disk.unlink(missing_ok=True)
            except OSError:
                # The next sample starts afresh, or fails with the cause.
                self._filled = False

    def _fill(self) -> None:
        self.delete()
        self._check_room(self.storage["folder"], self.size + HEADROOM)
        self._folder.mkdir(mode=0o700)
        (self._folder / wrapper.TOKEN_FILE).write_text(self._token)
        # Random bytes: a sparse or compressible file would be read without the device.
        for name, size in self.files.items():
            with (self._folder / name).open("xb") as stream:
                for offset in range(0, size, _CHUNK):
                    stream.write(os.urandom(min(_CHUNK, size - offset)))
        self._filled = True

    def steps_inside(self, stack: Mapping[str, Any]) -> list[list[str]]:
        """A guest has a cache of its own, which starts cold."""
        warm = self.cache == "warm" and stack["isolation"] == "virtual-machine"
        return self._on_each_file("of=/dev/null", "bs=1M") if warm else []

    def check_inside(self, stack: Mapping[str, Any], seen: Mapping[str, str]) -> None:
        if stack["guest"]:
            guest.check_filesystem(stack, guest.takes_disk(stack), seen)
        if seen.get("token") != self._token:
            raise InvalidResult(f"{paths.DATA_MOUNT} in the sandbox was not {self._folder}")

    def remove(self) -> None:
        """A failing disk must not end the run. The next case deletes what is left, or says why."""
        with contextlib.suppress(OSError):
            self.delete()

    def delete(self) -> None:
        if self._mounted():
            self._disk.unlink(missing_ok=True)
            if self._folder.exists():
                shutil.rmtree(self._folder)


def target(storage: Mapping[str, Any], contents: Contents, own_kernel: bool) -> Target:
    return (BoundTarget if "folder" in storage else Target)(storage, contents, own_kernel)
