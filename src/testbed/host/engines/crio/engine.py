"""The testbed's own CRI-O, through the CRI."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from ...model import (
    Stack,
)
from ...model.stacks import Components
from ...state.services import Description
from ..cri.engine import Cri
from . import daemon


class Crio(Cri):
    """A container in a pod of CRI-O."""

    component = "crio"
    # CRI-O imports no file, but shares the format of its store with Podman.
    loader = "podman"
    service = daemon.DAEMON.name
    daemons = (daemon.DAEMON,)
    provisions_daemon = True

    @classmethod
    def client(cls, components: Components) -> list[str]:
        store = [f"--root={daemon.DAEMON.data}", f"--runroot={daemon.DAEMON.state}/storage"]
        driver = f"--storage-driver={daemon.STORAGE_DRIVER}"
        return [str(daemon.DAEMON.socket), "podman", *store, driver, "load", "--input"]

    @classmethod
    def describe_daemon(cls, stacks: Sequence[Stack]) -> Description:
        return daemon.describe(stacks)

    @classmethod
    def install_launchers(cls, stacks: Sequence[Stack], check: bool) -> list[str]:
        return daemon.install_launchers(stacks, check)

    @classmethod
    def data_root(cls, client: Sequence[str]) -> str:
        return str(daemon.DAEMON.data)

    @classmethod
    def storage_driver(cls, client: Sequence[str]) -> str | None:
        return daemon.STORAGE_DRIVER

    @classmethod
    def sweep_daemon(cls, program: Path) -> None:
        cls.sweep(cls.client({}))
