"""Docker, through the runtimes that provisioning added to its configuration."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Mapping

from ...common import paths
from ...linux.network import Network
from ..command_line import CommandLine


def is_before(version: str | None, major: int) -> bool:
    found = re.match(r"\d+", version or "")
    return bool(found and int(found[0]) < major)


def _version(stack: Mapping[str, Any]) -> str | None:
    """The pinned one, or else the one that the plan found on the host."""
    engine = stack["components"]["engine"]
    version: str | None = engine["version"] or engine.get("found_version")
    return version


class Docker(CommandLine):
    component = "docker"
    service = paths.DOCKER.name
    programs = ("docker", "dockerd")
    helpers = ("containerd",)
    data_root_format = "{{.DockerRootDir}}"
    storage_driver_format = "{{.Driver}}"
    _holder: str | None = None

    def _cli(self) -> list[str]:
        return list(self.spec.stack["client"])

    def _runtime_options(self) -> list[str]:
        return [f"--runtime={paths.runtime_name(self.spec.stack['variant'])}"]

    def _never_pull(self) -> list[str]:
        """An older client would ask localhost for a missing image, and no other registry."""
        version = _version(self.spec.stack)
        return [] if is_before(version, 20) else super()._never_pull()

    def _uses_runtime(self, details: Mapping[str, Any]) -> bool:
        wanted = paths.runtime_name(self.spec.stack["variant"])
        return bool(details["HostConfig"]["Runtime"] == wanted)

    def connect(self, network: Network) -> str:
        """Docker joins no namespace but a container's, so an idle one holds it, as in a pod."""
        self._holder = f"{self.name}-network"
        options = ["--detach", "--runtime=runc", "--network=none", *self._never_pull()]
        options += [f"--name={self._holder}", f"--label={paths.SANDBOX_LABEL}"]
        self._step("run", *options, paths.image_tag(self.spec.image), "sleep", "infinity")
        pid = self._step("inspect", "--format={{.State.Pid}}", self._holder).text
        self._network = f"container:{self._holder}"
        return network.namespace(int(pid)).address

    def destroy(self) -> None:
        super().destroy()
        if self._holder:
            self.transcript.attempt([*self._cli(), "rm", "--force", self._holder])

    @classmethod
    def client(cls, components: Mapping[str, Any]) -> list[str]:
        own = components["engine"]["binary"]
        return paths.own_docker_client(Path(own)) if own else ["docker"]

    @classmethod
    def obstacle(cls, stack: Mapping[str, Any]) -> str | None:
        version = _version(stack)
        if stack["interface"] != "oci" and is_before(version, 24):
            return f"Docker {version} cannot be given a shim; use containerd/{stack['variant']}"
        return None
