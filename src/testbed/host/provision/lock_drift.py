"""Compares what a host has installed with its entry in a lock. It changes nothing there."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator, Mapping

from ..common import files, paths
from ..common.errors import Refusal
from ..engines import ENGINES
from ..engines.docker import docker_config
from ..engines.docker.engine import runtime_entry
from ..model import Component, ResolvedLock, Stack
from ..model.stacks import variant_of
from ..state import services
from . import apt, components


def of_host(lock: ResolvedLock) -> list[str]:
    """Return one line for each difference between this host and the lock."""
    wanted = {part["name"]: part for s in lock["stacks"] for part in s["components"].values()}
    drift = {name: _of_component(component) for name, component in wanted.items()}
    lines = [f"{name}: {line}" for name, each in drift.items() for line in each]
    lines += [f"{s['name']} cannot run: {s['skip']}" for s in lock["stacks"] if s["skip"]]
    # What follows from a component's drift is not listed again.
    reported = {Path(wanted[name]["folder"] or name) for name in drift if drift[name]}
    for path, digest in lock["files"].items():
        if reported.isdisjoint(Path(path).parents):
            lines += _of_file(Path(path), digest)
    for engine in dict.fromkeys(stack["engine"] for stack in lock["stacks"]):
        stacks = [
            stack for stack in lock["stacks"] if stack["engine"] == engine and not stack["skip"]
        ]
        # An engine that is not the lock's is not started.
        if stacks and not drift.get(ENGINES[engine].component or ""):
            lines += [f"{engine}: {line}" for line in _of_engine(stacks, lock["images"])]
    return lines


def _of_component(component: Component) -> list[str]:
    if component["binary"]:
        difference = components.difference(component)
        return [difference] if difference else []
    engine = components.system_engine(component["name"])
    if not engine:
        return ["it is not installed"]
    lines = components.lock_differences(component, engine)
    if not lines and not apt.satisfies(engine["version"], component["version"]):
        return [f"it is {engine['version']}, and the lock has {component['version']}"]
    return lines


def _of_file(path: Path, locked: str) -> list[str]:
    if not path.is_file():
        return [f"{path} is missing"]
    digest = files.file_digest(path)
    return [] if digest == locked else [f"{path} is {digest}, and the lock has {locked}"]


def _of_engine(stacks: list[Stack], images: Mapping[str, str]) -> Iterator[str]:
    """Yield the drift of one engine's service, images and registered runtimes."""
    engine, client = ENGINES[stacks[0]["engine"]], stacks[0]["client"]
    component = stacks[0]["components"].get("engine")
    daemon = component["binary"] if component else None
    if daemon and engine.service and not services.serving(engine.service, Path(daemon)):
        yield f"the service {engine.service} is not running {daemon}"
        return
    if engine.is_stopped(client):
        yield "it is not running, so its images and runtimes cannot be checked"
        return
    for name, digest in images.items():
        try:
            if not engine.has_image(client, digest):
                yield f"the {name} image {digest} is not loaded"
        except Refusal as error:
            yield f"its images cannot be listed: {error}"
    for stack in stacks:
        if stack["engine"] == "docker":
            runtime = paths.runtime_name(variant_of(stack))
            if not docker_config.knows(client, {runtime: runtime_entry(stack)}):
                yield f"the runtime {runtime} is missing, or has another path or other flags"
