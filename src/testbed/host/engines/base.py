"""What every kind of sandbox offers to a workload."""

from __future__ import annotations

import os
import resource
import socket
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, ClassVar, Mapping, Sequence

from ..common.errors import InvalidResult, Refusal, SampleFailed
from ..common.files import read_text
from ..common.process import Finished
from ..common.transcript import Transcript
from ..linux.network import DEVICE, PORT, Network
from ..linux.procfs import Process
from ..runtimes.vm import guest
from . import wrapper
from .window import Window

NO_NETWORK = "this engine gives its sandboxes no network; use another for network workloads"


@dataclass(frozen=True)
class Spec:
    """What a sandbox is made of. With neither `bind` nor `tmpfs`, /data is part of its root."""

    stack: Mapping[str, Any]
    image: str
    resources: Mapping[str, Any] = field(default_factory=dict)
    bind: Path | None = None
    tmpfs: int | None = None
    # `bind` as a filesystem in a file, for a guest that takes a disk.
    disk: Path | None = None
    # The bytes that are to be written to the root filesystem.
    root_room: int = 0


def ulimits() -> dict[str, int]:
    """The same for every stack. Podman's defaults fail where root may not raise a hard limit."""

    def within(limit: int, wanted: int) -> int:
        hard = resource.getrlimit(limit)[1]
        return wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)

    pid_max = int(Path("/proc/sys/kernel/pid_max").read_text())
    return {
        "nofile": within(resource.RLIMIT_NOFILE, 65536),
        "nproc": within(resource.RLIMIT_NPROC, min(pid_max, 32768)),
    }


class Sandbox(ABC):
    """One sandbox, used once. Leaving the `with` block removes it, whatever state it is in.

    With some engines that removes the others too, so sandboxes that run together end together.
    A `client` is the command that reaches an engine.
    """

    # The component that the engine is, and one that imports its images if it cannot.
    component: ClassVar[str | None] = None
    loader: ClassVar[str | None] = None
    # The testbed's service for the engine's daemon, if it has one.
    service: ClassVar[str | None] = None
    # Whether it has `connect`.
    networked: ClassVar[bool] = True
    # The host's packages that driving it needs.
    tools: ClassVar[tuple[str, ...]] = ()
    # The programs of an engine that may be the system's own. The last one tells its version.
    programs: ClassVar[tuple[str, ...]] = ()
    # The programs that it runs beside a container.
    helpers: ClassVar[tuple[str, ...]] = ()

    def __init__(self, spec: Spec, transcript: Transcript) -> None:
        self.spec = spec
        self.transcript = transcript
        self.name = f"testbed-{os.urandom(8).hex()}"
        self.seen: dict[str, str] = {}
        # The seconds from launch to a guest's init, where that can be seen.
        self.boot: float | None = None

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def run(self, argv: Sequence[str], window: Window | None = None) -> Finished:
        """Run a command from `wrapper` to its end, and check what it ran on."""
        window = window or Window()
        result = self._run(argv, window.on_stderr)
        self.check_report(result.stderr)
        window.close(result.stderr)
        return result

    @abstractmethod
    def launch(self, argv: Sequence[str]) -> None:
        """Start a command from `wrapper` that stays, wait until it is ready, and check likewise."""

    def set_off(self, argv: Sequence[str]) -> None:
        """`launch`, but only until an engine says that it has started. `confirm` does the rest."""
        self.launch(argv)

    def confirm(self) -> None:
        return

    def running(self) -> bool:
        """Whether a launched command still does."""
        return bool(self.processes())

    @abstractmethod
    def said(self) -> str:
        """The end of what a launched command has printed."""

    @abstractmethod
    def processes(self) -> list[Process]:
        """Those of a launched command, and of the runtime that it runs on."""

    def supervisors(self) -> list[Process]:
        """The engine's processes that stay beside it."""
        return []

    def check_report(self, stderr: bytes) -> None:
        self.seen = wrapper.report(stderr)
        kernel = self.seen.get("kernel")
        if not kernel:
            raise InvalidResult("the sandbox did not report its kernel")
        isolation = self.spec.stack["isolation"]
        on_host_kernel = kernel == read_text("/proc/version")
        if isolation == "virtual-machine":
            # A guest may boot the very kernel that its host runs.
            on_host_kernel = self.seen.get("boot_id", "") in ("", read_text(wrapper.BOOT_ID))
        if on_host_kernel != (isolation == "shared-kernel"):
            raise InvalidResult(f"a {isolation} sandbox cannot be running on {kernel!r}")
        if self.spec.stack["guest"]:
            guest.check_size(guest.size(self.spec.stack, self.spec.resources), self.seen)

    def connect(self, network: Network) -> str:
        """Before it runs, plug the sandbox in. Returns its address."""
        raise Refusal(NO_NETWORK)

    def wait_for_server(self, address: str) -> socket.socket:
        """A connection from the host to the launched server, as soon as that listens."""
        while True:
            try:
                return socket.create_connection((address, PORT), 2)
            except OSError as error:
                if not self.running() or not self.transcript.left():
                    raise SampleFailed(
                        f"the server does not answer ({error}), and said {self.said()!r}; see "
                        f"that the host's firewall accepts {DEVICE}"
                    ) from error
                time.sleep(0.1)

    @abstractmethod
    def _run(self, argv: Sequence[str], on_stderr: Callable[[bytearray], None]) -> Finished: ...

    @abstractmethod
    def destroy(self) -> None: ...

    @classmethod
    def obstacle(cls, stack: Mapping[str, Any]) -> str | None:
        """Why the engine cannot run the stack's variant."""
        return None

    @classmethod
    def cannot_give(cls, stack: Mapping[str, Any], case: Mapping[str, Any]) -> str | None:
        """Why it cannot give a sandbox the storage or resources of a case."""
        return None

    @classmethod
    @abstractmethod
    def client(cls, components: Mapping[str, Any]) -> list[str]: ...

    @classmethod
    @abstractmethod
    def data_root(cls, client: Sequence[str]) -> str:
        """The folder that holds the sandboxes' root filesystems."""

    @classmethod
    def storage_driver(cls, client: Sequence[str]) -> str | None:
        """How the engine makes a root filesystem from the image, if it has a choice."""
        return None

    @classmethod
    @abstractmethod
    def has_image(cls, client: Sequence[str], digest: str) -> bool: ...

    @classmethod
    @abstractmethod
    def load_image(cls, client: Sequence[str], digest: str) -> None: ...

    @classmethod
    @abstractmethod
    def sweep(cls, client: Sequence[str]) -> None:
        """Remove the sandboxes that a killed runner left behind."""
