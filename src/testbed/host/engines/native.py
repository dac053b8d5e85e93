"""No isolation: a plain process that sees the workload image, read-only, as its root."""

from __future__ import annotations

import ctypes
import os
import resource
import shutil
from pathlib import Path
from typing import Callable, Sequence

from .. import cgroups, layout, process, procfs
from ..errors import SampleFailed
from ..process import Finished
from ..transcript import Transcript
from .base import Sandbox, Spec, ulimits

_CLONE_NEWNS = 0x20000
_RDONLY, _REMOUNT, _BIND, _REC, _PRIVATE = 0x1, 0x20, 0x1000, 0x4000, 0x40000
_LIBC = ctypes.CDLL(None, use_errno=True)


def _checked(status: int, action: str) -> None:
    if status != 0:
        raise OSError(ctypes.get_errno(), f"{action}: {os.strerror(ctypes.get_errno())}")


def _mount(source: object, target: object, kind: str = "", flags: int = 0, data: str = "") -> None:
    names = (os.fsencode(str(name)) for name in (source, target, kind))
    _checked(_LIBC.mount(*names, ctypes.c_ulong(flags), data.encode()), f"mount {target}")


def _rooted_in(folder: Path) -> list[procfs.Process]:
    return [entry for entry in procfs.processes() if folder in Path(entry.link("root")).parents]


class Native(Sandbox):
    def __init__(self, spec: Spec, transcript: Transcript) -> None:
        super().__init__(spec, transcript)
        self._limits = cgroups.Limits(self.name, spec.resources)
        self._ulimits = ulimits()
        self._root = layout.image_root(spec.image)

    def _run(self, argv: Sequence[str], on_stderr: Callable[[bytearray], None] | None) -> Finished:
        try:
            self._limits.create()
        except OSError as error:
            raise SampleFailed(f"cannot set the suite's resources in a cgroup: {error}") from error
        return self.transcript.run("native", argv, True, enter=self._enter, on_stderr=on_stderr)

    def _enter(self) -> None:
        """Runs in the child, where an exception's text would not reach the parent."""
        try:
            self._limits.join()
            self._change_root()
            for name, value in self._ulimits.items():
                resource.setrlimit(getattr(resource, f"RLIMIT_{name.upper()}"), (value, value))
        except OSError as error:
            os.write(2, f"{error}\n".encode())
            os._exit(125)

    def _change_root(self) -> None:
        """The mounts live in a private namespace, and end with the process."""
        root, data = self._root, f"{self._root}{layout.DATA_MOUNT}"
        _checked(_LIBC.unshare(_CLONE_NEWNS), "unshare")
        _mount("none", "/", flags=_REC | _PRIVATE)
        _mount(root, root, flags=_BIND)
        _mount("none", root, flags=_REMOUNT | _BIND | _RDONLY)
        _mount("proc", root / "proc", "proc")
        _mount("sysfs", root / "sys", "sysfs", _RDONLY)
        _mount("tmpfs", root / "tmp", "tmpfs")
        # The image's own /dev has null, zero and random, and none of the host's disks.
        _mount("tmpfs", root / "dev/shm", "tmpfs")
        if self.spec.bind:
            _mount(self.spec.bind, data, flags=_BIND)
        elif self.spec.tmpfs:
            _mount("tmpfs", data, "tmpfs", data=f"size={self.spec.tmpfs}")
        os.chroot(root)
        os.chdir("/")

    def destroy(self) -> None:
        self.sweep([])
        self._limits.remove()

    @classmethod
    def has_image(cls, client: Sequence[str], digest: str) -> bool:
        return layout.image_root(digest).is_dir()

    @classmethod
    def load_image(cls, client: Sequence[str], digest: str) -> None:
        root = layout.image_root(digest)
        root.parent.mkdir(mode=0o700, exist_ok=True)
        draft = root.with_name("unpacking")
        if draft.exists():
            shutil.rmtree(draft)
        draft.mkdir()
        archive = str(layout.image_archive(digest))
        process.output(["tar", "--numeric-owner", "-xzf", archive, "-C", str(draft)], 1800)
        os.sync()
        draft.rename(root)

    @classmethod
    def sweep(cls, client: Sequence[str]) -> None:
        images = layout.IMAGES.resolve()
        procfs.kill_all(lambda: _rooted_in(images))
