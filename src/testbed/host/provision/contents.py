"""Recording the files of an unpacked component, and detecting later changes to them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Mapping

from ..common import files
from ..model import InstalledFile


def _stamp(status: os.stat_result) -> list[int]:
    return [status.st_ino, status.st_size, status.st_ctime_ns]


def _entry(path: Path) -> InstalledFile:
    status = path.lstat()
    content = os.readlink(path) if path.is_symlink() else files.file_digest(path)
    return {"content": content, "mode": status.st_mode, "stamp": _stamp(status)}


def record(folder: Path) -> dict[str, InstalledFile]:
    """Describe every file and link, except .toml configuration, which an operator may edit."""
    return {
        str(path.relative_to(folder)): _entry(path)
        for path in sorted(folder.rglob("*"))
        if (path.is_symlink() or path.is_file()) and path.suffix != ".toml"
    }


def first_difference(folder: Path, recorded: Mapping[str, InstalledFile]) -> str | None:
    """Return a message about the first missing or changed file, or None.

    A file is read only if its inode, size or change time differs from the record.
    """
    for name, before in recorded.items():
        path = folder / name
        if not (path.is_symlink() or path.is_file()):
            return f"{path} is missing"
        if _stamp(path.lstat()) != before["stamp"]:
            now = _entry(path)
            if (now["content"], now["mode"]) != (before["content"], before["mode"]):
                return f"{path} has changed"
    return None
