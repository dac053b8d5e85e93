"""The names that a suite may give as a case's storage."""

from __future__ import annotations

import re

STORAGES = ("rootfs", "disk", "nvme", "microsd", "tmpfs", "container-tmpfs")
# In a suite: whatever the inventory declares for each host.
OWN = "own"


def is_custom(name: object) -> bool:
    """Whether an inventory may give this name to a disk. It becomes part of a mount point."""
    if not isinstance(name, str) or name in (*STORAGES, OWN) or name.endswith("tmpfs"):
        return False
    return bool(re.fullmatch(r"[a-z][a-z0-9_-]{0,31}", name))
