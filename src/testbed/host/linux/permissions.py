"""Root runs nothing that another user could have replaced."""

from __future__ import annotations

import os
import stat
from pathlib import Path
from typing import Iterable, Iterator

from ..common import paths


def _is_open(path: Path, passed_through: bool) -> bool:
    try:
        status = path.stat()
    except FileNotFoundError:
        return False
    writable = status.st_mode & (stat.S_IWOTH | stat.S_IWGRP * bool(status.st_gid))
    # In a sticky folder, others cannot replace what is root's.
    guarded = passed_through and status.st_mode & stat.S_ISVTX
    return bool(status.st_uid or (writable and not guarded))


def exposed(paths: Iterable[Path]) -> str | None:
    """What to tell the operator, if others can write to one of these or to a folder above it."""
    given = {each for path in paths for each in (path, path.resolve())}
    for path in sorted({*given, *(parent for each in given for parent in each.parents)}):
        if _is_open(path, path not in given):
            return (
                f"others than root can write to {path}, and so to programs that root would run; "
                f"check what is in it, then `chown root:root {path}` and `chmod go-w {path}`"
            )
    return None


def sources() -> Iterator[Path]:
    """All that the testbed takes programs from."""
    yield from map(Path, paths.ENVIRONMENT["PATH"].split(":"))
    yield from (paths.PREFIX, paths.STATE, paths.RUNS, paths.IMAGES, paths.DOWNLOADS)
    for top in (paths.COMPONENTS, paths.CONFIGURATION):
        for folder, _, names in os.walk(top):
            yield from (Path(folder, name) for name in (".", *names))
