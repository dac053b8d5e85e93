"""The filesystems under the testbed's own folders and under Podman's store."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..common import paths
from ..common.files import read_text
from ..model import SurveyedFolder
from . import mounts

# The first that exists counts.
_PODMAN_CONFIGURATIONS = ("/etc/containers/storage.conf", "/usr/share/containers/storage.conf")
_FLAGS = {"nodev": os.ST_NODEV, "noexec": os.ST_NOEXEC}


def folder(path: Path) -> SurveyedFolder:
    """One that is yet to be made has the facts of its nearest parent."""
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
    """Its folder by the text of storage.conf, or None if that chooses a driver but overlay."""
    found = dict(re.findall(r"""^\s*(driver|graphroot)\s*=\s*["'](.+?)["']""", configuration, re.M))
    if not found.get("driver", "overlay").startswith("overlay"):
        return None
    return Path(found.get("graphroot", "/var/lib/containers/storage"))


def survey() -> dict[str, SurveyedFolder]:
    wanted = {"state": paths.STATE, "prefix": paths.PREFIX}
    store = podman_store(next(filter(None, map(read_text, _PODMAN_CONFIGURATIONS)), ""))
    if store:
        wanted["podman"] = store
    return {name: folder(path) for name, path in wanted.items()}
