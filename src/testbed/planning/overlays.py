"""Whether an engine's store lies on a filesystem that can carry overlay root filesystems."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

# OpenZFS can from 2.2 on, but the Podman of Debian 12 and of Ubuntu 22.04 refuses it all the same.
_UNFIT = ("zfs", "overlay", "aufs", "ecryptfs", "nfs", "nfs4", "cifs", "9p", "vfat", "exfat")


def _store(stack: Mapping[str, Any], survey: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The system's Docker has none that counts: it picks a driver that suits its filesystem."""
    if "engine" not in stack["components"] or stack["client"] == ["docker"]:
        return None
    folders: Mapping[str, Mapping[str, Any]] = survey.get("folders", {})
    return folders.get("podman" if stack["engine"] == "podman" else "state")


def obstacle(stack: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    store = _store(stack, survey)
    if not store or store["fstype"] not in _UNFIT:
        return None
    volume = ", such as one on a zvol" if store["fstype"] == "zfs" else ""
    return (
        f"{store['path']} is on {store['fstype']}, where the testbed cannot rely on the overlay "
        f"storage driver; mount an ext4 or XFS filesystem there{volume}"
    )
