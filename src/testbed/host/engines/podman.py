"""Podman. The runtime is chosen per command, so containers.conf is never touched."""

from __future__ import annotations

from ..linux import cgroups
from ..linux.network import NAMESPACES, Network
from ..model import (
    Stack,
)
from ..model.stacks import Components
from .command_line import CommandLine, Inspection


class Podman(CommandLine):
    """A container of the system's Podman."""

    component = "podman"
    programs = ("podman",)
    helpers = ("conmon",)
    rootless_store = ".local/share/containers/storage"
    data_root_format = "{{.Store.GraphRoot}}"
    storage_driver_format = "{{.Store.GraphDriverName}}"

    def _cli(self) -> list[str]:
        stack = self.spec.stack
        flags = [f"--runtime-flag={name}={value}" for name, value in stack["flags"].items()]
        return [*stack["client"], "--log-level=error", f"--runtime={stack['binary']}", *flags]

    def _runtime_options(self) -> list[str]:
        return []

    def _uses_runtime(self, details: Inspection) -> bool:
        return bool(details["OCIRuntime"] == self.spec.stack["binary"])

    def _no_network(self) -> str:
        namespace = self._session.network_namespace()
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
    def client(cls, components: Components) -> list[str]:
        return ["podman"]

    @classmethod
    def skip_reason(cls, stack: Stack) -> str | None:
        if stack["interface"] == "oci":
            return None
        variant = stack["variant"]
        return (
            f"Podman cannot start a containerd shim; use docker/{variant} or containerd/{variant}"
        )

    @classmethod
    def overlay_folder(cls, stack: Stack) -> str | None:
        return "podman"
