"""No isolation: a plain process that sees the workload image, read-only, as its root."""

from __future__ import annotations

import os
import resource
import shutil
import subprocess
from pathlib import Path
from typing import Any, Callable, Sequence

from ..common import paths, process
from ..common.background import Background
from ..common.process import Finished
from ..common.transcript import Transcript
from ..linux import affinity, cgroups, namespaces, procfs
from ..linux.network import HOST, Network
from ..model import (
    FittedCase,
    Stack,
)
from ..model.stacks import Components
from . import wrapper
from .base import Sandbox, Spec, ulimits


def _rooted_in(folder: Path) -> list[procfs.Process]:
    """The processes whose root is under `folder`. It is cheap, as it follows every sample."""
    prefix = f"{folder}/"
    return procfs.processes(lambda pid: procfs.link(pid, "root").startswith(prefix))


class Native(Sandbox):
    """A process on the host, in a chroot of the workload image."""

    def __init__(self, spec: Spec, transcript: Transcript) -> None:
        super().__init__(spec, transcript)
        self._limits = cgroups.Limits(self.name, spec.resources)
        self._ulimits = {getattr(resource, f"RLIMIT_{k.upper()}"): v for k, v in ulimits().items()}
        self._root = paths.image_root(spec.image)
        self._launched: Background | None = None

    def connect(self, network: Network) -> str:
        # It has the host's own network stack.
        return HOST

    def launch(self, argv: Sequence[str]) -> None:
        self._limits.create()
        self._launched = Background(argv, self.transcript, namespaces.privately(self._enter))
        self.check_report(self._launched.wait_for(lambda o: b"ready" in o and wrapper.reported(o)))

    def log_tail(self) -> str:
        return wrapper.log_tail(self._launched.output()) if self._launched else ""

    def processes(self) -> list[procfs.Process]:
        if not self._launched:
            return _rooted_in(paths.IMAGES.resolve())
        table = procfs.processes()
        first = [entry for entry in table if entry.pid == self._launched.pid]
        return first + procfs.descendants(first, table)

    def roots(self, table: list[procfs.Process]) -> list[procfs.Process]:
        if self._launched:
            # A load generator has the same root folder.
            return [entry for entry in table if entry.pid == self._launched.pid]
        root = str(self._root.resolve())
        return [entry for entry in table if entry.link("root") == root]

    def _run(self, argv: Sequence[str], on_stderr: Callable[[bytearray], None]) -> Finished:
        self._limits.create()
        if self.spec.resources:
            # Only a whole process can join a cgroup.
            enter = namespaces.privately(self._enter)
            return self.transcript.run("native", argv, True, on_stderr=on_stderr, enter=enter)
        return self.transcript.run("native", argv, True, on_stderr=on_stderr, spawn=self._spawn)

    def _spawn(self, *args: Any, **options: Any) -> subprocess.Popen[bytes]:
        """Popen without forking the runner, which takes longer than all the rest of the start."""
        own = {kind: resource.getrlimit(kind) for kind in self._ulimits}
        try:
            # Root may not be able to raise a hard limit again, so the runner's own stay.
            for kind, value in self._ulimits.items():
                resource.setrlimit(kind, (value, own[kind][1]))
            child = namespaces.apart(self._prepare, lambda: subprocess.Popen(*args, **options))
        finally:
            for kind, limits in own.items():
                resource.setrlimit(kind, limits)
        for kind, value in self._ulimits.items():
            resource.prlimit(child.pid, kind, (value, value))
        return child

    def _enter(self) -> None:
        self._limits.join()
        self._prepare()
        for kind, value in self._ulimits.items():
            resource.setrlimit(kind, (value, value))

    def _prepare(self) -> None:
        """Give the calling thread the CPUs, memory nodes and root that the command inherits."""
        affinity.enter(self.spec.placement)
        self._mount()

    def _mount(self) -> None:
        root = str(self._root)
        data = f"{root}{paths.DATA_MOUNT}"
        namespaces.bind(root, root, writable=False)
        namespaces.mount("proc", f"{root}/proc", "proc")
        namespaces.mount("sysfs", f"{root}/sys", "sysfs", namespaces.READ_ONLY)
        namespaces.mount("tmpfs", f"{root}/tmp", "tmpfs")
        # The image's own /dev has null, zero and random, and none of the host's disks.
        namespaces.mount("tmpfs", f"{root}/dev/shm", "tmpfs")
        if self.spec.bind:
            namespaces.bind(self.spec.bind, data)
        elif self.spec.tmpfs:
            namespaces.mount("tmpfs", data, "tmpfs", data=f"size={self.spec.tmpfs}")
        os.chroot(root)
        os.chdir("/")

    def destroy(self) -> None:
        if self._launched:
            self._launched.stop()
        self.sweep([])
        self._limits.remove()

    @classmethod
    def client(cls, components: Components) -> list[str]:
        return []

    @classmethod
    def case_skip_reason(cls, stack: Stack, case: FittedCase) -> str | None:
        if case["storage"] == "rootfs":
            return (
                "a native process has no container root filesystem; compare on the storage `disk`"
            )
        return None

    @classmethod
    def data_root(cls, client: Sequence[str]) -> str:
        return str(paths.IMAGES)

    @classmethod
    def has_image(cls, client: Sequence[str], digest: str) -> bool:
        return paths.image_root(digest).is_dir()

    @classmethod
    def load_image(cls, client: Sequence[str], digest: str) -> None:
        root = paths.image_root(digest)
        root.parent.mkdir(mode=0o700, exist_ok=True)
        draft = root.with_name("unpacking")
        if draft.exists():
            shutil.rmtree(draft)
        draft.mkdir()
        archive = str(paths.image_archive(digest))
        process.output(["tar", "--numeric-owner", "-xzf", archive, "-C", str(draft)], 1800)
        os.sync()
        draft.rename(root)

    @classmethod
    def sweep(cls, client: Sequence[str]) -> None:
        images = paths.IMAGES.resolve()
        procfs.kill_all(lambda: _rooted_in(images))
