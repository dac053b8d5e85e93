"""The filesystems under the testbed's own folders and under Podman's store."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..common import paths
from ..common.files import read_text
from ..model import SurveyedFolder
from . import mounts

# Podman reads the first of these that exists.
_PODMAN_CONFIGURATIONS = ("/etc/containers/storage.conf", "/usr/share/containers/storage.conf")
_FLAGS = {"nodev": os.ST_NODEV, "noexec": os.ST_NOEXEC}


def folder(path: Path) -> SurveyedFolder:
    """Describe a folder's filesystem. If it does not exist yet, its nearest parent is used."""
    existing = next(each for each in (path, *path.parents) if each.exists())
    flags = os.statvfs(existing).f_flag
    return {
        "path": str(path),
        "fstype": mounts.holding(path).fstype,
        "flags": [name for name, bit in _FLAGS.items() if flags & bit],
        "free": mounts.free_bytes(path),
        "device": existing.stat().st_dev,
    }


def podman_store(configuration: str) -> Path | None:
    """Return Podman's store from the text of storage.conf. None if the driver is not overlay."""
    found = dict(re.findall(r"""^\s*(driver|graphroot)\s*=\s*["'](.+?)["']""", configuration, re.M))
    if not found.get("driver", "overlay").startswith("overlay"):
        return None
    return Path(found.get("graphroot", "/var/lib/containers/storage"))


def survey() -> dict[str, SurveyedFolder]:
    """Describe the state folder, the install prefix and Podman's store."""
    wanted = {"state": paths.STATE, "prefix": paths.PREFIX}
    store = podman_store(next(filter(None, map(read_text, _PODMAN_CONFIGURATIONS)), ""))
    if store:
        wanted["podman"] = store
    return {name: folder(path) for name, path in wanted.items()}
