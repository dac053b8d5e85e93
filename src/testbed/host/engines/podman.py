"""Podman. The runtime is chosen per command, so containers.conf is never touched."""

from __future__ import annotations

from typing import Any, Mapping

from ..linux import cgroups
from ..linux.network import NAMESPACES, Network
from .command_line import CommandLine


class Podman(CommandLine):
    component = "podman"
    programs = ("podman",)
    helpers = ("conmon",)
    data_root_format = "{{.Store.GraphRoot}}"
    storage_driver_format = "{{.Store.GraphDriverName}}"

    def _cli(self) -> list[str]:
        stack = self.spec.stack
        flags = [f"--runtime-flag={name}={value}" for name, value in stack["flags"].items()]
        return [*stack["client"], "--log-level=error", f"--runtime={stack['binary']}", *flags]

    def _runtime_options(self) -> list[str]:
        return []

    def _uses_runtime(self, details: Mapping[str, Any]) -> bool:
        return bool(details["OCIRuntime"] == self.spec.stack["binary"])

    def _no_network(self) -> str:
        namespace = self._loopback_namespace()
        return f"ns:{namespace}" if namespace else "none"

    def connect(self, network: Network) -> str:
        plug = network.namespace()
        self._network = f"ns:{NAMESPACES / plug.name}"
        return plug.address

    def _remove(self) -> float:
        # Podman deletes the file with the id, which `destroy` still needs.
        self._ids()
        return super()._remove()

    def destroy(self) -> None:
        ids = self._ids()
        super().destroy()
        for container in ids:
            cgroups.remove_scope(f"libpod-{container}.scope")

    @classmethod
    def client(cls, components: Mapping[str, Any]) -> list[str]:
        return ["podman"]

    @classmethod
    def obstacle(cls, stack: Mapping[str, Any]) -> str | None:
        if stack["interface"] == "oci":
            return None
        variant = stack["variant"]
        return (
            f"Podman cannot start a containerd shim; use docker/{variant} or containerd/{variant}"
        )
