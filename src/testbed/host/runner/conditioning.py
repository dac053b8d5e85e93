"""Brings a flash device to a known state, once, before a run's first sample on it."""

from __future__ import annotations

import os
from pathlib import Path

from ..common import process
from ..linux import mounts
from ..model import HostStorage
from ..workloads import data_files

_CHUNK = 4 << 20


def is_requested(storage: HostStorage) -> bool:
    """Return whether the inventory asks to trim or to precondition this storage."""
    return bool(storage.get("trim") or storage.get("precondition"))


def condition(storage: HostStorage) -> None:
    """Trim and precondition a storage, as far as the inventory asks for each.

    Trimming marks the free space as unused on the device. Preconditioning then writes 90% of it.
    """
    target = data_files.BoundTarget(storage, data_files.Contents({}, 0, None), False)
    target.check_mount()
    target.delete()
    mount = mounts.holding(storage["folder"])
    if storage.get("trim"):
        process.output(["fstrim", mount.point], 3600)
    if storage.get("precondition"):
        # Otherwise deleting the filler would trim it all again, as btrfs does by default.
        if any(option.partition("=")[0] == "discard" for option in mount.options.split(",")):
            process.output(["mount", "-o", "remount,nodiscard", mount.point], 600)
        # The file has no name, so it is gone however the runner ends.
        with open(
            os.open(Path(storage["folder"]), os.O_TMPFILE | os.O_WRONLY, 0o600), "wb"
        ) as filler:
            for _ in range(int(mounts.free_bytes(storage["folder"]) * 0.9) // _CHUNK):
                filler.write(os.urandom(_CHUNK))
            filler.flush()
            os.fsync(filler.fileno())
        process.output(["sync", "--file-system", storage["folder"]], 3600)
