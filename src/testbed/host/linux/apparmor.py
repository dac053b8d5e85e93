"""Whether AppArmor can confine a container on this host."""

from __future__ import annotations

import os
import shutil

from ..common import paths
from ..common.files import read_text


def confines_containers() -> bool:
    """Return whether AppArmor is usable, by the same test as Docker and containerd's CRI."""
    return (
        read_text("/sys/module/apparmor/parameters/enabled") == "Y"
        and os.path.exists("/sys/kernel/security/apparmor")
        and shutil.which("apparmor_parser", path=paths.ENVIRONMENT["PATH"]) is not None
    )
