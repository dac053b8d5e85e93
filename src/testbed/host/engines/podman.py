"""Podman. A sample names its runtime by path, and an operator by a name from a drop-in file.

containers.conf itself is never touched.
"""

from __future__ import annotations

import shlex
from pathlib import Path

from ..common import paths, process
from ..linux import capabilities, cgroups
from ..linux.network import NAMESPACES, Network
from ..model import (
    Stack,
)
from ..model.stacks import Components, binary_of, variant_of
from ..runtimes import plain
from ..state import ledger
from .base import major_minor, ulimits
from .command_line import CommandLine, Inspection

_DROP_INS = Path("/etc/containers/containers.conf.d")
# The oldest release in a supported system that reads that folder.
_DROP_INS_SINCE = (3, 4)
_LAUNCHERS = paths.CONFIGURATION / "podman"


def _reads_drop_ins() -> bool:
    """Whether Podman reads drop-in files. One that a check has not installed is taken to."""
    version = major_minor(process.run(["podman", "--version"], 120).text.rpartition(" ")[2])
    return not version or version >= _DROP_INS_SINCE


class Podman(CommandLine):
    """A container of the system's Podman."""

    component = "podman"
    programs = ("podman",)
    helpers = ("conmon",)
    rootless_store = ".local/share/containers/storage"
    data_root_format = "{{.Store.GraphRoot}}"
    storage_driver_format = "{{.Store.GraphDriverName}}"
    runtime_format = "{{.OCIRuntime}}"
    configuration = ("containers/*.conf",)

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

    @classmethod
    def name_runtime(cls, stack: Stack, check: bool) -> tuple[str, list[str]]:
        name = paths.runtime_name(variant_of(stack))
        # Podman's configuration has no place for a runtime's flags, so a script adds them.
        launcher, drop_in = _LAUNCHERS / name, _DROP_INS / f"{name}.conf"
        command = shlex.join([binary_of(stack), *plain.flag_arguments(stack)])
        changes = ledger.own_file(launcher, f'#!/bin/sh\nexec {command} "$@"\n', check)
        if not check:
            launcher.chmod(0o755)
        if not drop_in.exists() and not _reads_drop_ins():
            return str(launcher), changes
        if not check:
            ledger.make_folder(_DROP_INS)
        text = f'[engine.runtimes]\n"{name}" = ["{launcher}"]\n'
        return name, changes + ledger.own_file(drop_in, text, check)

    @classmethod
    def needed_ulimits(cls) -> list[str]:
        # Podman's defaults are above the hard limits, which root cannot raise in some containers.
        if capabilities.may_exceed_limits():
            return []
        return [f"{key}={value}:{value}" for key, value in ulimits().items()]

    @classmethod
    def _is_our_runtime(cls, runtime: str) -> bool:
        return (_LAUNCHERS / Path(runtime).name).is_file() or super()._is_our_runtime(runtime)

    @classmethod
    def reset_refusal(cls) -> str | None:
        default = process.run(["podman", "info", "--format={{.Host.OCIRuntime.Path}}"], 600)
        if paths.PREFIX in Path(default.text.strip()).parents:
            return "Podman has one of the testbed's runtimes as its default; choose another"
        return super().reset_refusal()
