"""A file as a block device."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

from ...common import process


def attach(disk: Path, direct: bool) -> BinaryIO:
    """The open device. The kernel frees it when its last user has closed it, or is killed."""
    options = ["--find", "--show", *["--direct-io=on"] * direct]
    device = process.output(["losetup", *options, str(disk)]).strip()
    try:
        return Path(device).open("rb", buffering=0)
    finally:
        process.output(["losetup", "--detach", device])
