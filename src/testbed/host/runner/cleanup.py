"""Removing what a run leaves on its host, however it ended. The caller has to hold the lock."""

from __future__ import annotations

import os
import shutil
from functools import partial
from typing import Callable, Iterable, Iterator, Sequence

from .. import runtimes
from ..common import paths
from ..common.errors import Refusal, SampleFailed
from ..engines import ENGINES
from ..engines.base import Sandbox
from ..linux import cgroups, network, procfs
from ..model import (
    HostStorage,
    ProvisionedPlan,
    host_storage_of,
)
from ..workloads import data_files


def _is_stray(entry: procfs.Process) -> bool:
    """Whether it is our perf, or an engine's client that may be about to start a sandbox."""
    if not entry.is_on_this_host():
        return False
    if entry.name == "perf":
        return any(word.startswith(f"{paths.SCRATCH}/") for word in entry.args)
    clients = [engine.programs[0] for engine in ENGINES.values() if engine.programs]
    return entry.name in clients and f"--label={paths.SANDBOX_LABEL}" in entry.args


def _kill_strays() -> None:
    procfs.kill_all(lambda: list(filter(_is_stray, procfs.processes())))


def remove_shared() -> None:
    """Remove the leftovers that belong to no single engine."""
    runtimes.sweep()
    network.remove()
    if paths.SCRATCH.exists():
        shutil.rmtree(paths.SCRATCH)
    for path in paths.STATE.glob(paths.ID_FILES):
        path.unlink()


def _delete_data(storage: HostStorage) -> None:
    target = data_files.BoundTarget(storage, data_files.Contents({}, 0, None), False)
    if os.path.isdir(storage["folder"]):
        target.check_mount()
        target.delete()


def _steps(plan: ProvisionedPlan) -> Iterator[Callable[[], object]]:
    yield _kill_strays
    clients = plan["setup"]["clients"]
    for name, client in clients.items():
        if not any(part in plan["unavailable"] for part in client["needs"]):
            yield partial(ENGINES[name].sweep, client["argv"])
    yield remove_shared
    yield cgroups.sweep
    for storage in plan["storage"].values():
        on_host = host_storage_of(storage)
        if on_host:
            yield partial(_delete_data, on_host)


def remove(plan: ProvisionedPlan) -> list[str]:
    """Remove all of a run's leftovers, and return a log line for each step that failed."""
    return _attempt(_steps(plan))


def remove_of(engine: type[Sandbox], client: Sequence[str]) -> list[str]:
    """Like `remove`, for the sandboxes of one engine outside a run."""
    return _attempt([_kill_strays, partial(engine.sweep, client), remove_shared, cgroups.sweep])


def _attempt(steps: Iterable[Callable[[], object]]) -> list[str]:
    failures = []
    for step in steps:
        try:
            step()
        except (Refusal, SampleFailed, OSError) as error:
            failures.append(f"left for the next run to clean up: {error}")
    return failures
