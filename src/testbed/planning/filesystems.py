"""What the filesystems under the testbed's folders and the engines' stores rule out."""

from __future__ import annotations

from testbed.host import runtimes
from testbed.host.engines import ENGINES
from testbed.host.model import (
    Stack,
    Survey,
)

# These cannot hold an overlay mount.
# OpenZFS can from 2.2 on, but the Podman of Debian 12 and of Ubuntu 22.04 refuses it all the same.
_UNFIT = ("zfs", "overlay", "aufs", "ecryptfs", "nfs", "nfs4", "cifs", "9p", "vfat", "exfat")


def mount_flag_problem(survey: Survey, name: str, flag: str, use: str) -> str | None:
    """The message if the survey's folder `name` is mounted with `flag`, which prevents `use`."""
    folder = survey.get("folders", {}).get(name)
    if not folder or flag not in folder["flags"]:
        return None
    path = folder["path"]
    return (
        f"{path} is mounted {flag}, and {use} there; lift that for this folder until the next "
        f"boot with `mkdir -p {path} && mount --bind {path} {path} && "
        f"mount -o remount,bind,{flag.removeprefix('no')} {path}`"
    )


def skip_reason(stack: Stack, survey: Survey) -> str | None:
    """Why the host's filesystems do not suit the stack's runtime or engine, or None."""
    use = runtimes.of(stack).device_files_use
    if use:
        return mount_flag_problem(survey, "state", "nodev", use)
    folder = ENGINES[stack["engine"]].overlay_folder(stack)
    store = survey.get("folders", {}).get(folder) if folder else None
    if not store or store["fstype"] not in _UNFIT:
        return None
    volume = ", such as one on a zvol" if store["fstype"] == "zfs" else ""
    return (
        f"{store['path']} is on {store['fstype']}, where the testbed cannot rely on the overlay "
        f"storage driver; mount an ext4 or XFS filesystem there{volume}"
    )
