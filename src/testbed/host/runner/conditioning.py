"""Bringing a flash device to a known state, once, before a run's first sample on it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Mapping

from ..common import process
from ..linux import mounts
from ..workloads import data_files

_CHUNK = 4 << 20


def condition(place: Mapping[str, Any]) -> None:
    """Trim tells the device that free space is unused; preconditioning then writes 90% of it."""
    target = data_files.BoundTarget(place, data_files.Contents({}, 0, None), False)
    target.check_mount()
    target.delete()
    mount = mounts.holding(place["folder"])
    if place.get("trim"):
        process.output(["fstrim", mount.point], 3600)
    if place.get("precondition"):
        # Otherwise deleting the filler would trim it all again, as btrfs does by default.
        if any(option.partition("=")[0] == "discard" for option in mount.options.split(",")):
            process.output(["mount", "-o", "remount,nodiscard", mount.point], 600)
        # Nameless, so that it is gone however the runner ends.
        with open(
            os.open(Path(place["folder"]), os.O_TMPFILE | os.O_WRONLY, 0o600), "wb"
        ) as filler:
            for _ in range(int(mounts.free_bytes(place["folder"]) * 0.9) // _CHUNK):
                filler.write(os.urandom(_CHUNK))
            filler.flush()
            os.fsync(filler.fileno())
        process.output(["sync", "--file-system", place["folder"]], 3600)
