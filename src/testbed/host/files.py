"""Digests, and writes that survive a crash."""

from __future__ import annotations

import hashlib
import json
import os
from datetime import datetime, timezone
from io import BufferedIOBase
from pathlib import Path
from typing import Any


def stream_digest(stream: BufferedIOBase) -> str:
    digest = hashlib.sha256()
    for chunk in iter(lambda: stream.read(1 << 20), b""):
        digest.update(chunk)
    return f"sha256:{digest.hexdigest()}"


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return stream_digest(stream)


def read_text(path: str | Path) -> str | None:
    """The stripped text of a file that not every kernel offers, or None."""
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return None


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_synced(path: Path, data: bytes, mode: str = "wb") -> None:
    with path.open(mode) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def replace(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    write_synced(draft, data)
    os.replace(draft, path)
    sync(path.parent)


def to_json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False) + "\n"


def write_json(path: Path, value: Any) -> None:
    replace(path, to_json(value).encode())


def timestamp() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
