"""The ways to start a sandbox. A new engine is a subclass of `Sandbox`, listed here."""

from __future__ import annotations

from .base import Sandbox
from .docker import Docker
from .native import Native
from .podman import Podman

ENGINES: dict[str, type[Sandbox]] = {"podman": Podman, "docker": Docker, "native": Native}
