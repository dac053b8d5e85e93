"""Control groups: what the host offers, and limits for a stack whose engine cannot set them."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from ..common import units
from ..common.errors import SampleFailed
from ..common.files import read_text
from ..model import CgroupMode, Resources
from ..model.placement import Placement

ROOT = Path("/sys/fs/cgroup")
PERIOD = 100_000
# Files that list the testbed's cgroups, for the cleanup after a killed runner.
_NOTES = Path("/run")
_NOTE = "testbed-cgroups-"


def mode() -> CgroupMode:
    """Return the cgroup mode that the host has booted with."""
    if (ROOT / "cgroup.controllers").exists():
        return "v2"
    return "hybrid" if (ROOT / "unified/cgroup.controllers").exists() else "v1"


def controllers() -> list[str]:
    """Return the available controllers. On v1, only cpu, cpuset and memory are looked for."""
    if mode() == "v2":
        return sorted((read_text(ROOT / "cgroup.controllers") or "").split())
    return [name for name in ("cpu", "cpuset", "memory") if (ROOT / name / "tasks").exists()]


class Limits:
    """A sandbox's CPU and memory limits, in cgroups that the testbed creates itself."""

    def __init__(self, name: str, resources: Resources, placement: Placement | None = None) -> None:
        self._name = name
        self._placement = placement or {}
        self._resources = resources
        self._groups: set[Path] = set()
        self._note = _NOTES / (_NOTE + name.replace("/", "-"))

    def create(self) -> None:
        """Create the cgroups and write the limits."""
        try:
            self._create()
        except OSError as error:
            raise SampleFailed(f"cannot set the suite's resources in a cgroup: {error}") from error

    def _create(self) -> None:
        unified = mode() == "v2"
        if "cpus" in self._resources:
            quota = round(self._resources["cpus"] * PERIOD)
            group = self._group("cpu", unified)
            if unified:
                (group / "cpu.max").write_text(f"{quota} {PERIOD}")
            else:
                (group / "cpu.cfs_period_us").write_text(str(PERIOD))
                (group / "cpu.cfs_quota_us").write_text(str(quota))
        if "cpuset" in self._resources:
            group = self._group("cpuset", unified)
            (group / "cpuset.cpus").write_text(self._resources["cpuset"])
        if "cpus" in self._placement:
            group = self._group("cpuset", unified)
            (group / "cpuset.cpus").write_text(self._placement["cpus"])
            if "mems" in self._placement:
                (group / "cpuset.mems").write_text(self._placement["mems"])
        if "memory" in self._resources:
            limit = str(units.size_bytes(self._resources["memory"]))
            group = self._group("memory", unified)
            (group / ("memory.max" if unified else "memory.limit_in_bytes")).write_text(limit)
            swap = group / ("memory.swap.max" if unified else "memory.memsw.limit_in_bytes")
            if swap.exists():
                swap.write_text("0" if unified else limit)

    def _group(self, controller: str, unified: bool) -> Path:
        """Create the cgroup for one controller, with its parents, and record it for `sweep`."""
        group = ROOT if unified else ROOT / controller
        for name in self._name.split("/"):
            if unified:
                (group / "cgroup.subtree_control").write_text(f"+{controller}")
            group /= name
            group.mkdir(exist_ok=True)
            # In v1 a new cpuset is empty, and takes no process.
            if controller == "cpuset" and not unified:
                for key in ("cpuset.cpus", "cpuset.mems"):
                    if not read_text(group / key):
                        (group / key).write_text((group.parent / key).read_text())
        self._groups.add(group)
        self._note.write_text("\n".join(map(str, self._groups)))
        return group

    def join(self) -> None:
        """Move the calling process into the cgroups."""
        for group in self._groups:
            (group / "cgroup.procs").write_text("0")

    def remove(self) -> None:
        """Remove the cgroups, unless a runtime has already done so."""
        for group in filter(Path.exists, self._groups):
            group.rmdir()
        self._note.unlink(missing_ok=True)


def remove_scope(name: str) -> None:
    """Remove what is left of one container's scope in systemd's v1 hierarchy.

    On a host that is a container, with hybrid cgroups, crun moves its process out of the scope in
    every other hierarchy. systemd concludes that the scope has ended, fails to remove it, and does
    not try again.
    """
    for folder, children, _ in os.walk(ROOT / "systemd"):
        if name in children:
            # systemd may have removed it first, or it may still have a process.
            with contextlib.suppress(OSError):
                Path(folder, name).rmdir()


def sweep() -> None:
    """Remove the cgroups that a killed runner left behind."""
    for note in _NOTES.glob(f"{_NOTE}*"):
        for group in filter(Path.exists, map(Path, note.read_text().splitlines())):
            group.rmdir()
        note.unlink()
