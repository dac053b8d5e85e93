"""The testbed's own containerd, through the CRI."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from ...common.transcript import Transcript
from ...linux import cgroups
from ...model import (
    Stack,
    System,
)
from ...model.stacks import Components, program_of
from ...state.services import Description
from ..base import Spec
from ..container import Container
from ..cri.engine import Cri
from . import daemon


def _client(program: Path) -> list[str]:
    return [str(daemon.DAEMON.socket), *daemon.ctr_command(program, "k8s.io"), "images", "import"]


class ContainerdCri(Cri):
    """A container in a pod of containerd. A runtime that has a shim for pods runs through that."""

    component = "containerd"
    service = daemon.DAEMON.name
    daemons = (daemon.DAEMON,)
    provisions_daemon = True

    def __init__(self, spec: Spec, transcript: Transcript) -> None:
        super().__init__(spec, transcript)
        self._shim = self._family.pod_shim()
        # The shim puts the sandbox into the cgroup whose name begins with "pod", as kubelet's do.
        self._cgroup_name = f"runtime-testbed/pod-{self.name}"
        self._cgroup = cgroups.Limits(self._cgroup_name, self._limits, self._placement)

    def _pod_cgroup(self) -> str:
        if not self._shim:
            return ""
        # Such a shim applies no limit to one container, so the pod gets them, as from kubelet.
        self._cgroup.create()
        return f"/{self._cgroup_name}"

    def __enter__(self) -> Container:
        if self._shim:
            self._shim.require()
        return super().__enter__()

    def shims(self) -> list[Path]:
        return [self._shim.binary()] if self._shim else []

    def runtime_binary(self) -> Path:
        if self._shim:
            return self._shim.running_runtime(self.processes())
        return super().runtime_binary()

    def destroy(self) -> None:
        super().destroy()
        self._cgroup.remove()

    @classmethod
    def client(cls, components: Components) -> list[str]:
        return _client(Path(program_of(components["engine"])))

    @classmethod
    def version_skip_reason(cls, stack: Stack, system: System) -> str | None:
        return daemon.version_skip_reason(stack["components"]["engine"], system)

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
        return daemon.SNAPSHOTTER

    @classmethod
    def sweep_daemon(cls, program: Path) -> None:
        if daemon.serves_cri():
            cls.sweep(_client(program))
