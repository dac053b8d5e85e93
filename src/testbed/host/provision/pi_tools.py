"""Whether a Raspberry Pi has vcgencmd, and which package provides it."""

from __future__ import annotations

import shutil

from ..common import paths
from ..linux import pi_throttling
from ..model import Board
from . import apt

# Raspberry Pi OS has renamed the package twice. Ubuntu has the last name, and Debian none.
_PACKAGES = ("raspi-utils-core", "raspi-utils", "libraspberrypi-bin")


def survey() -> Board:
    """Read the board's temperature, and find the package to install if vcgencmd is missing."""
    reading, package = pi_throttling.read(), None
    if not shutil.which("vcgencmd", path=paths.ENVIRONMENT["PATH"]):
        package = next(filter(apt.Apt(check=True).offers, _PACKAGES), None)
    return {
        "temperature": reading["temperature"],
        "vcgencmd": reading["throttled_from"] == "vcgencmd",
        "package": package,
    }
