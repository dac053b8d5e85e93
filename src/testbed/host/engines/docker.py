"""Docker, through the runtimes that provisioning added to its configuration."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Mapping

from .. import layout
from ..errors import InvalidResult
from .container import Container


class Docker(Container):
    programs = ("docker", "dockerd")
    helpers = ("containerd",)
    needs_systemd = True
    supervisor = "containerd-shim"
    data_root_format = "{{.DockerRootDir}}"

    def _cli(self) -> list[str]:
        return list(self.spec.stack["client"])

    def _runtime_options(self) -> list[str]:
        return [f"--runtime={layout.docker_runtime(self.spec.stack['variant'])}"]

    def _uses_runtime(self, details: Mapping[str, Any]) -> bool:
        wanted = layout.docker_runtime(self.spec.stack["variant"])
        return bool(details["HostConfig"]["Runtime"] == wanted)

    def runtime_binary(self) -> Path:
        for shim in self.supervisors():
            options = shim.read("cwd/options.json")
            if options:
                return _behind_wrapper(Path(json.loads(options)["binary_name"]))
        raise InvalidResult("no containerd shim tells which runtime started the container")


def _behind_wrapper(program: Path) -> Path:
    """For a runtime with arguments, Docker writes a two-line script and has the shim call that."""
    with program.open("rb") as stream:
        script = re.match(rb"#!/bin/sh\n(?:exec )?(/\S+)", stream.read(4096))
    return Path(script[1].decode()) if script else program
