"""What the filesystems under the testbed's folders and the engines' stores rule out."""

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


def flag_obstacle(survey: Mapping[str, Any], name: str, flag: str, use: str) -> str | None:
    """If the survey's folder `name` is mounted with `flag`, which prevents `use`."""
    folder = survey.get("folders", {}).get(name)
    if not folder or flag not in folder["flags"]:
        return None
    path = folder["path"]
    return (
        f"{path} is mounted {flag}, and {use} there; lift that for this folder until the next "
        f"boot with `mkdir -p {path} && mount --bind {path} {path} && "
        f"mount -o remount,bind,{flag.removeprefix('no')} {path}`"
    )


def obstacle(stack: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    if stack["interface"] == "firecracker":
        return flag_obstacle(survey, "state", "nodev", "Firecracker's jailer makes device files")
    store = _store(stack, survey)
    if not store or store["fstype"] not in _UNFIT:
        return None
    volume = ", such as one on a zvol" if store["fstype"] == "zfs" else ""
    return (
        f"{store['path']} is on {store['fstype']}, where the testbed cannot rely on the overlay "
        f"storage driver; mount an ext4 or XFS filesystem there{volume}"
    )
