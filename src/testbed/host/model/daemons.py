"""The files and services of the testbed's own daemons, as the role `runtimes` gets them."""

from __future__ import annotations

from typing import Mapping, TypedDict

from .task_results import ChangeResult


class TemplatedFile(TypedDict):
    """A unit or configuration file of a daemon. Its engine describes it."""

    # A file in roles/runtimes/templates.
    template: str
    dest: str
    # What the template reads as `daemon`. Each template has a type for it beside its engine.
    variables: Mapping[str, object]


class DaemonFile(TemplatedFile):
    """A `TemplatedFile` with its state on the host."""

    # The name of the engine's component.
    component: str
    # The SHA-1 of the present file, as Ansible's `copy` computes it. None if it is missing.
    checksum: str | None


class DaemonService(TypedDict):
    """A systemd service of the testbed, with its state on the host."""

    name: str
    component: str
    # The executable that it has to run.
    program: str
    # Whether it needs a restart even if none of its files changes.
    stale: bool


class DaemonsResult(ChangeResult):
    """The result of the module `daemons`."""

    files: list[DaemonFile]
    # In the order in which they start.
    services: list[DaemonService]
    # The host's monotonic clock, in seconds.
    clock: float
