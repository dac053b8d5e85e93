"""Podman. The runtime is chosen per command, so containers.conf is never touched."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

from ..errors import InvalidResult
from .container import Container


class Podman(Container):
    programs = ("podman",)
    helpers = ("conmon",)
    supervisor = "conmon"
    data_root_format = "{{.Store.GraphRoot}}"

    def _cli(self) -> list[str]:
        stack = self.spec.stack
        flags = [f"--runtime-flag={name}={value}" for name, value in stack["flags"].items()]
        return [*stack["client"], "--log-level=error", f"--runtime={stack['binary']}", *flags]

    def _runtime_options(self) -> list[str]:
        return []

    def _uses_runtime(self, details: Mapping[str, Any]) -> bool:
        return bool(details["OCIRuntime"] == self.spec.stack["binary"])

    def runtime_binary(self) -> Path:
        for conmon in self.supervisors():
            if "-r" in conmon.args:
                return Path(conmon.args[conmon.args.index("-r") + 1])
        raise InvalidResult("no conmon process tells which runtime started the container")
