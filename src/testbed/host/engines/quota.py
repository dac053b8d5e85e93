"""A CPU quota that rises while a tool runs, set in the sandbox's own cgroups."""

from __future__ import annotations

import threading
import time
from pathlib import Path
from typing import Iterator

from ..common.errors import InvalidResult
from ..common.files import read_text
from ..linux import cgroups, mounts
from . import wrapper
from .base import Sandbox


def _groups(membership: str) -> Iterator[Path]:
    """A process's CPU cgroup, and those above it."""
    unified = cgroups.mode() == "v2"
    folder = cgroups.ROOT if unified else cgroups.ROOT / "cpu"
    # A host that is a container may have only its own branch mounted.
    top = Path(mounts.holding(folder).root)
    for line in membership.splitlines():
        _, controllers, path = line.split(":", 2)
        if (unified or "cpu" in controllers.split(",")) and top in Path(path).parents:
            own = Path(path).relative_to(top)
            yield from (folder / part for part in (own, *own.parents) if part.name)


def _file(group: Path) -> Path:
    return group / ("cpu.max" if cgroups.mode() == "v2" else "cpu.cfs_quota_us")


class Ramp:
    """From the tool's begin, adds `step` cores each second until the quota is `top`."""

    def __init__(self, sandbox: Sandbox, step: float, top: float) -> None:
        self._sandbox, self._step, self._top = sandbox, step, top
        self._thread = threading.Thread(target=self._rise)
        self._ended = threading.Event()
        self._problem: str | None = None
        self.quotas = [sandbox.spec.resources["cpus"]]

    def listen(self, stderr: bytearray) -> None:
        """Start or end the ramp when the sandbox's stderr shows the tool's begin or end."""
        if not self._thread.ident and wrapper.BEGIN in stderr:
            self._thread.start()
        if wrapper.END in stderr:
            self._ended.set()

    def _files(self) -> list[Path]:
        """The sandbox's quota files, outer ones first: no cgroup may exceed its parent."""
        theirs = {g for entry in self._sandbox.processes() for g in _groups(entry.read("cgroup"))}
        theirs -= {*_groups(read_text("/proc/self/cgroup") or "")}
        first = str(round(self.quotas[0] * cgroups.PERIOD))
        files = map(_file, sorted(theirs))
        return [path for path in files if (read_text(path) or "").partition(" ")[0] == first]

    def _rise(self) -> None:
        began, files = time.monotonic(), self._files()
        while self.quotas[-1] < self._top:
            if self._ended.wait(began + len(self.quotas) - time.monotonic()):
                return
            quota = round(min(self.quotas[-1] + self._step, self._top), 5)
            try:
                if not files:
                    raise FileNotFoundError("the sandbox has no cgroup with its quota")
                for path in files:
                    path.write_text(str(round(quota * cgroups.PERIOD)))
            except OSError as error:
                # Its cgroup goes a moment before its last output arrives.
                self._problem = None if self._ended.wait(0.5) else str(error)
                return
            self.quotas.append(quota)

    def __enter__(self) -> Ramp:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._ended.set()
        if self._thread.ident:
            self._thread.join()
        if self._problem and not error:
            raise InvalidResult(f"the CPU quota could not be raised: {self._problem}")
