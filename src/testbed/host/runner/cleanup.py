"""Removing all that a run has on its host, however it ended. Only for the holder of the lock."""

from __future__ import annotations

import os
import shutil
from functools import partial
from typing import Any, Callable, Iterator, Mapping

from ..common import paths
from ..common.errors import Refusal, SampleFailed
from ..engines import ENGINES
from ..linux import cgroups, network, procfs
from ..runtimes import kata
from ..workloads import data_files


def _is_stray(entry: procfs.Process) -> bool:
    """A recording, or an engine's client that may be about to make one more sandbox."""
    if not entry.is_on_this_host():
        return False
    if entry.name == "perf":
        return any(word.startswith(f"{paths.SCRATCH}/") for word in entry.args)
    return entry.name in ("podman", "docker") and f"--label={paths.SANDBOX_LABEL}" in entry.args


def remove_shared() -> None:
    """What belongs to no one engine."""
    kata.sweep()
    network.remove()
    if paths.SCRATCH.exists():
        shutil.rmtree(paths.SCRATCH)
    for path in paths.STATE.glob("testbed-*.id"):
        path.unlink()


def _data(place: Mapping[str, Any]) -> None:
    target = data_files.BoundTarget(place, data_files.Contents({}, 0, None), False)
    if os.path.isdir(place["folder"]):
        target.check_mount()
        target.delete()


def _steps(plan: Mapping[str, Any]) -> Iterator[Callable[[], object]]:
    yield partial(procfs.kill_all, lambda: list(filter(_is_stray, procfs.processes())))
    clients = plan["setup"]["clients"]
    for name, client in clients.items():
        if not any(part in plan["unavailable"] for part in client["needs"]):
            yield partial(ENGINES[name].sweep, client["argv"])
    yield from (remove_shared, cgroups.sweep)
    yield from (partial(_data, place) for place in plan["storage"].values() if "folder" in place)


def remove(plan: Mapping[str, Any]) -> list[str]:
    """Returns what there is to say. A step that fails stops no other."""
    said = []
    for step in _steps(plan):
        try:
            step()
        except (Refusal, SampleFailed, OSError) as error:
            said.append(f"left for the next run to clean up: {error}")
    return said
