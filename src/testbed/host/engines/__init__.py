"""The ways to start a sandbox. A new engine is a subclass of `Sandbox`, listed here."""

from __future__ import annotations

from .base import Sandbox
from .containerd.engine import Containerd
from .cri.engine import ContainerdCri, Crio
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
