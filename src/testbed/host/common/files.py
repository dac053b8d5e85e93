"""File helpers: digests, JSON, and writes that survive a crash."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import ExitStack
from datetime import datetime, timezone
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Mapping


def stream_digest(stream: BufferedIOBase | IO[bytes], algorithm: str = "sha256") -> str:
    """Return the digest of a stream, as ALGORITHM:HEX."""
    digest = hashlib.new(algorithm)
    for chunk in iter(lambda: stream.read(1 << 20), b""):
        digest.update(chunk)
    return f"{algorithm}:{digest.hexdigest()}"


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    """Return the digest of a file, as ALGORITHM:HEX."""
    with path.open("rb") as stream:
        return stream_digest(stream, algorithm)


def read_text(path: str | Path) -> str | None:
    """Return a file's stripped text, or None if it cannot be read, as is common in /sys."""
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return None


def sync(path: Path) -> None:
    """Flush a file or folder to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_synced(path: Path, data: bytes, mode: str = "wb") -> None:
    """Write a file in place, and flush it to disk."""
    with path.open(mode) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def write_all_synced(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write new files by name, and flush them and their folder to disk.

    All the writes are under way before it waits for the first, so they share a journal's commit.
    """
    with ExitStack() as held:
        written = []
        for name, data in contents.items():
            stream = held.enter_context(open(os.path.join(folder, name), "wb"))
            if data:
                stream.write(data)
                stream.flush()
                # Linux starts to write the dirty pages back, and does not wait.
                os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                written.append(stream)
        for stream in written:
            os.fsync(stream.fileno())
    sync(folder)


def replace(path: Path, data: bytes) -> None:
    """Replace a file atomically, keeping its owner and mode."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch()
    if path.exists():
        old, new = path.stat(), draft.stat()
        # Only if they differ: FAT, which holds a Pi's boot files, rejects both calls.
        if os.geteuid() == 0 and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
        if old.st_mode != new.st_mode:
            draft.chmod(old.st_mode)
    try:
        write_synced(draft, data)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)


def backup(path: Path) -> Path:
    """Return the path of the copy that is made before the testbed first edits a system file."""
    return path.with_name(f"{path.name}.before-testbed")


def to_json(value: object) -> str:
    return json.dumps(value, indent=2, allow_nan=False) + "\n"


def write_json(path: Path, value: object) -> None:
    replace(path, to_json(value).encode())


def timestamp() -> str:
    """Return the current UTC time in ISO 8601 format."""
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
