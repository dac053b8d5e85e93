"""Docker, through the runtimes that provisioning added to its configuration."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, Mapping

from .. import layout
from ..errors import Refusal
from .command_line import CommandLine


class Docker(CommandLine):
    component = "docker"
    service = layout.DOCKER.name
    programs = ("docker", "dockerd")
    helpers = ("containerd",)
    data_root_format = "{{.DockerRootDir}}"

    def _cli(self) -> list[str]:
        return list(self.spec.stack["client"])

    def _runtime_options(self) -> list[str]:
        return [f"--runtime={layout.runtime_name(self.spec.stack['variant'])}"]

    def _uses_runtime(self, details: Mapping[str, Any]) -> bool:
        wanted = layout.runtime_name(self.spec.stack["variant"])
        return bool(details["HostConfig"]["Runtime"] == wanted)

    def connect(self) -> str:
        """Docker cannot join a namespace of ours, so this is its default bridge."""
        if "bridge" not in self._step("network", "ls", "--format={{.Name}}").text.split():
            raise Refusal("this Docker has no bridge")
        (bridge,) = json.loads(self._step("network", "inspect", "bridge").text)
        device = bridge["Options"]["com.docker.network.bridge.name"]
        shown = self.transcript.run("ip", ["ip", "-4", "-json", "address", "show", device]).text
        self._network = "bridge"
        return str(json.loads(shown)[0]["addr_info"][0]["local"])

    @classmethod
    def client(cls, components: Mapping[str, Any]) -> list[str]:
        own = components["engine"]["binary"]
        return layout.own_docker_client(Path(own)) if own else ["docker"]

    @classmethod
    def obstacle(cls, stack: Mapping[str, Any]) -> str | None:
        version = stack["components"]["engine"]["version"]
        major = re.match(r"\d+", version or "")
        if stack["interface"] != "oci" and major and int(major[0]) < 24:
            return f"Docker {version} cannot be given a shim; use containerd/{stack['variant']}"
        return None
