"""The registry of engines: the ways to start a sandbox.

To add one, subclass `Sandbox` and list it in `ENGINES`. docs/contributing.md names the other files.
"""

from __future__ import annotations

from ..common.paths import Daemon
from .base import Sandbox
from .containerd.cri_engine import ContainerdCri
from .containerd.engine import Containerd
from .crio.engine import Crio
from .docker.engine import Docker
from .firecracker import Firecracker
from .native import Native
from .podman import Podman

ENGINES: dict[str, type[Sandbox]] = {
    "podman": Podman,
    "docker": Docker,
    "containerd": Containerd,
    "containerd-cri": ContainerdCri,
    "crio": Crio,
    "native": Native,
    "firecracker": Firecracker,
}
# Every service that the testbed may install for an engine.
DAEMONS: tuple[Daemon, ...] = tuple(
    dict.fromkeys(daemon for engine in ENGINES.values() for daemon in engine.daemons)
)
