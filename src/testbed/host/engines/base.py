"""What every kind of sandbox offers to a workload."""

from __future__ import annotations

import os
import resource
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, ClassVar, Mapping, Sequence

from .. import inside
from ..errors import InvalidResult
from ..process import Finished
from ..transcript import Transcript


@dataclass(frozen=True)
class Spec:
    """What a sandbox is made of. With neither `bind` nor `tmpfs`, /data is part of its root."""

    stack: Mapping[str, Any]
    image: str
    resources: Mapping[str, Any] = field(default_factory=dict)
    bind: Path | None = None
    tmpfs: int | None = None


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

    A `client` is the command that reaches an engine.
    """

    # The programs that an engine consists of. The last one tells its version.
    programs: ClassVar[tuple[str, ...]] = ()
    # The programs that it runs beside a container.
    helpers: ClassVar[tuple[str, ...]] = ()
    needs_systemd: ClassVar[bool] = False

    def __init__(self, spec: Spec, transcript: Transcript) -> None:
        self.spec = spec
        self.transcript = transcript
        self.name = f"testbed-{os.urandom(8).hex()}"
        self.seen: dict[str, str] = {}

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def run(
        self, argv: Sequence[str], on_stderr: Callable[[bytearray], None] | None = None
    ) -> Finished:
        """Run a command from `inside` to its end, and check what it ran on."""
        result = self._run(argv, on_stderr)
        self.check_kernel(result.stderr)
        return result

    def check_kernel(self, stderr: bytes) -> None:
        self.seen = inside.report(stderr)
        kernel = self.seen.get("kernel")
        if not kernel:
            raise InvalidResult("the sandbox did not report its kernel")
        isolation = self.spec.stack["isolation"]
        on_host_kernel = kernel == Path("/proc/version").read_text().strip()
        if on_host_kernel != (isolation == "shared-kernel"):
            raise InvalidResult(f"a {isolation} sandbox cannot see the kernel {kernel!r}")

    @abstractmethod
    def _run(
        self, argv: Sequence[str], on_stderr: Callable[[bytearray], None] | None
    ) -> Finished: ...

    @abstractmethod
    def destroy(self) -> None: ...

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
