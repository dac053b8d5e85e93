"""The recipes of the images that a host builds from Debian's packages."""

from __future__ import annotations

from pathlib import Path

from testbed.host.common.paths import STANDARD_IMAGE
from testbed.host.model import ImageRecipe

_PROGRAMS = Path(__file__).with_name("programs")
# Each package with the release that Debian 13 has. A build that gets another one warns.
# None accepts any, for a package whose release changes within Debian 13.
_ALWAYS = {"bash-static": "5.2.37", "busybox": "1.37.0"}
PACKAGES: dict[str, str | None] = {
    **_ALWAYS,
    "fio": "3.39",
    "sysbench": "1.0.20",
    "bonnie++": "2.00a",
    "iperf": "2.2.1",
    "iperf3": "3.18",
    "netperf": "2.7.0",
    "nginx": "1.26.3",
    "apache2-utils": None,
    "redis-server": "8.0.2",
}
_TENSORFLOW = [
    "tensorflow-cpu==2.20.0; platform_machine == 'x86_64'",
    "tensorflow==2.20.0; platform_machine != 'x86_64'",
]


def _sources(pattern: str) -> dict[str, str]:
    return {path.name: path.read_text() for path in sorted(_PROGRAMS.glob(pattern))}


RECIPES: dict[str, ImageRecipe] = {
    STANDARD_IMAGE: {"packages": PACKAGES, "wheels": [], "programs": _sources("*.c")},
    "resnet": {
        "packages": {**_ALWAYS, "python3": None, "python3-pip": None, "libstdc++6": None},
        "wheels": _TENSORFLOW,
        "programs": _sources("resnet.py"),
    },
}
OPTIONAL = sorted({*RECIPES} - {STANDARD_IMAGE})
