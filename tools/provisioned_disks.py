"""A cache of the emulated machines' disks, as they were after provisioning.

An entry is used only while nothing that decides provisioning has changed. A change to a test, the
runner, a workload or the report therefore skips the slow first provisioning, and any other change
starts from a blank machine.
"""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from testbed.host.common.files import file_digest

from .hosts import CHECKOUT, run, short_hash
from .system_disks import CACHE

DISKS = ("system.raw", "data.raw", "spare.raw")
_INPUTS = ("group_vars", "playbooks", "plugins", "roles", "src/testbed", "uv.lock")
# Provisioning runs again on a cached machine, which brings its copy of the runner up to date.
_NOT_INPUTS = (
    "src/testbed/host/parsers",
    "src/testbed/host/runner",
    "src/testbed/host/workloads",
    "src/testbed/reporting",
    "src/testbed/results",
)


def _files(top: Path) -> list[Path]:
    if top.is_file():
        return [top]
    found = (path for path in top.rglob("*") if path.is_file())
    return sorted(path for path in found if "__pycache__" not in path.parts)


def entry(kind: str, base: Path, checkout: Path = CHECKOUT) -> Path:
    """Return the cache folder for a machine that this checkout has provisioned from `base`."""
    digests = []
    for top in (*_INPUTS, f"molecule/vm-{kind}"):
        for path in _files(checkout / top):
            name = path.relative_to(checkout)
            if not any(name.is_relative_to(folder) for folder in _NOT_INPUTS):
                digests.append((str(name), file_digest(path)))
    return CACHE / f"provisioned-{kind}-{short_hash((base.name, digests))}"


def save(state: Path, folder: Path) -> None:
    """Copy the disks of a machine that is off into `folder`, replacing its kind's older entry."""
    prefix = folder.name.rpartition("-")[0]
    for older in folder.parent.glob(f"{prefix}-*"):
        shutil.rmtree(older)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        run("cp", "--sparse=always", *(state / disk for disk in DISKS), draft)
        draft.rename(folder)


def restore(folder: Path, state: Path) -> None:
    run("cp", "--sparse=always", *(folder / disk for disk in DISKS), state)
