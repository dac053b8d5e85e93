"""Loop devices, which make a file a block device."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

from ...common import process


def attach(disk: Path, direct: bool) -> BinaryIO:
    """Attach `disk` to a loop device, and return the open device.

    The kernel frees the device when its last user has closed it, or is killed.
    """
    options = ["--find", "--show"]
    if direct:
        options.append("--direct-io=on")
    device = process.output(["losetup", *options, str(disk)]).strip()
    try:
        return Path(device).open("rb", buffering=0)
    finally:
        process.output(["losetup", "--detach", device])
