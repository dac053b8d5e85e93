"""The file that a workload reads or writes, and the proof of where it lies."""

from __future__ import annotations

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, Mapping

from . import disks, inside, layout, mounts, units
from .engines import ENGINES
from .engines.base import Spec
from .errors import InvalidResult, SampleFailed
from .vm import ext4, guest

_FILE = "workload.dat"
SANDBOX_FILE = f"{layout.DATA_MOUNT}/{_FILE}"
# Room beside the file, so that no sample fills its filesystem.
HEADROOM = 64 << 20
_CHUNK = 1 << 20


class Target:
    """One storage for the samples of one case. These two kinds exist only inside a sandbox."""

    def __init__(self, storage: Mapping[str, Any], size: int, cache: str | None) -> None:
        self.storage = storage
        self.size = size
        self.cache = cache
        self.on_device = storage["kind"] in ("folder", "rootfs")
        self._tmpfs = size + HEADROOM if storage["kind"] == "container-tmpfs" else None
        self._data_roots: dict[str, str] = {}

    def _place(self, stack: Mapping[str, Any]) -> str:
        name, engine = stack["engine"], ENGINES[stack["engine"]]
        if name not in self._data_roots:
            self._data_roots[name] = engine.data_root(stack["client"])
        return self._data_roots[name]

    def device(self, stack: Mapping[str, Any]) -> Path | None:
        return mounts.block_device(mounts.holding(self._place(stack))) if self.on_device else None

    def _check_room(self, place: str, needed: int) -> None:
        free = mounts.free_bytes(place)
        if free < needed:
            raise SampleFailed(
                f"{place} has {units.mebibytes(free)} free, and the sample needs "
                f"{units.mebibytes(needed)}; make room or lower size"
            )

    def before_sample(self, stack: Mapping[str, Any]) -> None:
        if self.on_device:
            self._check_room(self._place(stack), self.size + HEADROOM)

    def attach(self, spec: Spec) -> Spec:
        return replace(spec, tmpfs=self._tmpfs, root_room=(self.size + HEADROOM) * self.on_device)

    def after_sample(self, ok: bool) -> None:
        """The file went with its sandbox."""

    def steps_inside(self, stack: Mapping[str, Any]) -> list[list[str]]:
        """The commands that prepare the file within the sandbox."""
        fill = ["dd", "if=/dev/urandom", f"of={SANDBOX_FILE}", "bs=1M", f"count={self.size}"]
        steps = [[*fill, "iflag=count_bytes,fullblock", "conv=fsync", "status=none"]]
        if self.cache == "cold":
            steps.append(["dd", f"if={SANDBOX_FILE}", "iflag=nocache", "count=0", "status=none"])
        return steps

    def check_inside(self, stack: Mapping[str, Any], seen: Mapping[str, str]) -> None:
        if stack["guest"] and not self._tmpfs:
            guest.check_filesystem(stack, False, seen)
        found = (seen.get("mount"), seen.get("filesystem"))
        if self._tmpfs and found != (layout.DATA_MOUNT, "tmpfs"):
            raise InvalidResult(f"{layout.DATA_MOUNT} was not a tmpfs of its own: {found}")
        if not self._tmpfs and found[0] != "/":
            raise InvalidResult(f"{layout.DATA_MOUNT} was not on the root filesystem: {found}")

    def remove(self) -> None:
        """Nothing lasts from one sample to the next."""


class BoundTarget(Target):
    """A folder of the host, bound into each sandbox. Every stack gets the very same file.

    A guest that takes a disk gets a copy of that file, in a filesystem that lies beside it.
    """

    def __init__(self, storage: Mapping[str, Any], size: int, cache: str | None) -> None:
        super().__init__(storage, size, cache)
        self._folder = Path(storage["folder"], "scratch")
        self._disk = Path(storage["folder"], layout.DATA_DISK)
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

    def before_sample(self, stack: Mapping[str, Any]) -> None:
        self.check_mount()
        if not self._filled:
            self._fill()
        if guest.takes_disk(stack) and not self._disk.exists():
            self._check_room(self.storage["folder"], ext4.size_for(self.size) + HEADROOM)
            ext4.make(self._folder, self._disk)
        self._check_room(self.storage["folder"], HEADROOM // 2)
        measured = self._disk if guest.takes_disk(stack) else self._folder / _FILE
        for path in filter(Path.exists, (self._folder / _FILE, self._disk)):
            with path.open("rb", buffering=0) as stream:
                # Only clean pages can be evicted, and the last sample's writes are not this one's.
                os.fsync(stream.fileno())
                os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                while self.cache == "warm" and path == measured and stream.read(_CHUNK):
                    pass

    def attach(self, spec: Spec) -> Spec:
        disk = self._disk if guest.takes_disk(spec.stack) else None
        return replace(spec, bind=self._folder, disk=disk)

    def after_sample(self, ok: bool) -> None:
        """A guest that was killed leaves its filesystem unclean."""
        if not ok and self._mounted():
            self._disk.unlink(missing_ok=True)

    def _fill(self) -> None:
        self.remove()
        self._check_room(self.storage["folder"], self.size + HEADROOM)
        self._folder.mkdir(mode=0o700)
        (self._folder / inside.TOKEN_FILE).write_text(self._token)
        # Random bytes: a sparse or compressible file would be read without the device.
        with (self._folder / _FILE).open("xb") as stream:
            for offset in range(0, self.size, _CHUNK):
                stream.write(os.urandom(min(_CHUNK, self.size - offset)))
        self._filled = True

    def steps_inside(self, stack: Mapping[str, Any]) -> list[list[str]]:
        """A guest has a cache of its own, which starts cold."""
        read = ["dd", f"if={SANDBOX_FILE}", "of=/dev/null", "bs=1M", "status=none"]
        return [read] if self.cache == "warm" and stack["isolation"] == "virtual-machine" else []

    def check_inside(self, stack: Mapping[str, Any], seen: Mapping[str, str]) -> None:
        if stack["guest"]:
            guest.check_filesystem(stack, guest.takes_disk(stack), seen)
        if seen.get("token") != self._token:
            raise InvalidResult(f"{layout.DATA_MOUNT} in the sandbox was not {self._folder}")

    def remove(self) -> None:
        if self._mounted():
            self._disk.unlink(missing_ok=True)
            if self._folder.exists():
                shutil.rmtree(self._folder)


def target(storage: Mapping[str, Any], size: int, cache: str | None) -> Target:
    return (BoundTarget if "folder" in storage else Target)(storage, size, cache)
