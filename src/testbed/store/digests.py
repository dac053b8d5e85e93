"""Reads and updates a run's SHA256SUMS file, in the format of `sha256sum -c`."""

from __future__ import annotations

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from testbed.host.common import files

from .schema import Damage, contents

FILE = "SHA256SUMS"


def of(path: Path) -> str:
    """A file's SHA-256 digest, in hexadecimal."""
    return files.file_digest(path).partition(":")[2]


def read(folder: Path) -> dict[str, str]:
    """The digests in a run's SHA256SUMS, by relative path."""
    found = {}
    for number, line in enumerate(contents(folder / FILE).decode(errors="replace").splitlines(), 1):
        entry = re.fullmatch(r"([0-9a-f]{64})  (\w[^/\0]*(?:/\w[^/\0]*)*)", line)
        if not entry:
            raise Damage(
                f"{folder / FILE}:{number}: this is not the digest of a run's file; restore it"
            )
        found[entry[2]] = entry[1]
    return found


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold an exclusive lock on a folder, waiting for any other process that has it."""
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def record(folder: Path, *names: str) -> None:
    """Update the digests of the named files or folders in a run's SHA256SUMS.

    Every other line stays as it is, so that an edit to another file is still detected.
    """
    # Each host's results arrive in a process of their own.
    with locked(folder):
        old = (folder / FILE).read_bytes().splitlines() if (folder / FILE).exists() else []
        prefixes = tuple(f"{name}/".encode() for name in names)
        lines = [line for line in old if not (line[66:] + b"/").startswith(prefixes)]
        for top in (folder / name for name in names):
            paths = filter(Path.is_file, (top, *top.rglob("*")))
            lines += [f"{of(path)}  {path.relative_to(folder)}".encode() for path in paths]
        lines.sort(key=lambda line: line[66:])
        files.replace(folder / FILE, b"".join(line + b"\n" for line in lines))
