"""A check that no other user can replace the programs that the testbed runs as root."""

from __future__ import annotations

import os
import stat
from pathlib import Path
from typing import Iterable, Iterator

from ..common import paths


def _others_can_write(path: Path, is_parent: bool) -> bool:
    """Return whether a user other than root can change a path."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return False
    write_bits = stat.S_IWOTH
    if status.st_gid != 0:
        write_bits |= stat.S_IWGRP
    writable = status.st_mode & write_bits
    # In a sticky folder, others cannot replace root's files.
    sticky = is_parent and status.st_mode & stat.S_ISVTX
    return bool(status.st_uid or (writable and not sticky))


def exposed(paths: Iterable[Path]) -> str | None:
    """Return an error message if others can write to one of these paths or a parent, else None."""
    given = {each for path in paths for each in (path, path.resolve())}
    for path in sorted({*given, *(parent for each in given for parent in each.parents)}):
        if _others_can_write(path, path not in given):
            return (
                f"others than root can write to {path}, and so to programs that root would run; "
                f"check what is in it, then `chown root:root {path}` and `chmod go-w {path}`"
            )
    return None


def sources() -> Iterator[Path]:
    """Yield every path that the testbed takes programs or their configuration from."""
    yield from map(Path, paths.ENVIRONMENT["PATH"].split(":"))
    yield from (paths.PREFIX, paths.STATE, paths.RUNS, paths.IMAGES, paths.DOWNLOADS)
    for top in (paths.COMPONENTS, paths.CONFIGURATION):
        for folder, _, names in os.walk(top):
            yield from (Path(folder, name) for name in (".", *names))
