"""The records behind `testbed-run`, the smoke containers and `testbed replay`."""

from __future__ import annotations

from typing import Literal, TypedDict

from .cases import CaseKey, OwnWorkload
from .placement import Placement
from .plan import Unavailability
from .programs import Program
from .stacks import Guest, Stack
from .task_results import ProvisionResult


class Problem(TypedDict):
    """Why a stack does not run. It is `broken` if it should, and otherwise the host cannot."""

    reason: str
    broken: bool


class CatalogEntry(TypedDict):
    """A stack in the host's stacks.json. Provisioning writes it, and `testbed-run` reads it."""

    stack: Stack
    problem: Problem | None
    # The value of Podman's or Docker's `--runtime`. None for the other engines.
    runtime_name: str | None
    # A digest of the setup with which its smoke container last passed, or hit a host's limit.
    tested: str | None


class TinyImage(TypedDict):
    """The file that describes the host's tiny image."""

    digest: str
    # The names of the programs in it.
    programs: list[str]


class SmokeTest(TypedDict):
    """One attempt to start a smoke container. The role `runtimes` carries it out."""

    stack: str
    # What starts it: a collection's module, or `command` where that module cannot run.
    driver: Literal["podman", "docker", "command"]
    # Docker's socket as a URL.
    docker_host: str | None
    container: str
    id_file: str
    runtime: str
    image: str
    labels: dict[str, str]
    ulimits: list[str]
    command: list[str]
    # The same container as one command line.
    argv: list[str]
    # In seconds.
    deadline: int
    # Whether a failure counts. Otherwise another attempt follows.
    last: bool


class HostCommandResult(ProvisionResult):
    """The result of the module `host_command`."""

    smoke_tests: list[SmokeTest]


class SmokeResult(TypedDict):
    """The result of the module `smoke_result`."""

    changed: bool
    # The stack's name, unless another attempt has to follow.
    settled: list[str]
    unavailable: Unavailability


class ReplayStorage(TypedDict):
    """The storage of a sample, as its run recorded it. Part of `ReplayRequest`."""

    kind: Literal["rootfs", "container-tmpfs", "tmpfs", "folder"]
    # Both are None for storage inside the sandbox.
    folder: str | None
    fstype: str | None


class ReplayStack(TypedDict):
    """What a run recorded about a sample's stack. Part of `ReplayRequest`."""

    # By role, the digests of its engine and its runtime.
    digests: dict[str, str]
    flags: dict[str, str]


class _ReplayRequestOptional(TypedDict, total=False):
    # Only for a sample that `placement: auto` placed.
    placement: Placement
    # Only for a case with an ordinary image or `env`.
    program: Program


class ReplayRequest(CaseKey, _ReplayRequestOptional):
    """A sample to repeat. `testbed replay` writes it, and `testbed-run --sample` reads it."""

    # In seconds.
    timeout: float
    own: OwnWorkload | None
    guest: Guest | None
    # The digest of the image that it ran in.
    image: str | None
    place: ReplayStorage | None
    stack: ReplayStack
