"""Reads a file that a user names, which may be a pipe or a device that never ends."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path

from testbed.host.common.errors import Refusal

# The bytes that are held in memory at once: a whole file, or one line.
LIMIT = 64 << 20


def contents(path: Path, remedy: str) -> bytes:
    """Return all of a file. If it is too large, raise a Refusal that ends with `remedy`."""
    with path.open("rb") as stream:
        data = stream.read(LIMIT + 1)
    if len(data) > LIMIT:
        raise Refusal(f"{path} is larger than {LIMIT >> 20} MiB, or has no end; {remedy}")
    return data


def lines(path: Path) -> Iterator[bytes]:
    """Yield a file's lines. Only a regular file, which has an end, may be larger than the limit."""
    if not path.is_file():
        yield from io.BytesIO(contents(path, "save it as a regular file first"))
        return
    with path.open("rb") as stream:
        while line := stream.readline(LIMIT + 1):
            if len(line) > LIMIT:
                raise Refusal(f"{path} has a line of over {LIMIT >> 20} MiB; give a samples file")
            yield line
