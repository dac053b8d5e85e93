"""The steps before and after the role `runtimes` writes and restarts the testbed's own daemons."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Collection, NamedTuple, Sequence

from ..common import files
from ..model import Stack, Unavailability
from ..model.daemons import DaemonFile, DaemonService
from ..state import ledger, services
from . import ENGINES


class Prepared(NamedTuple):
    """What `prepare` has changed, and the files and services that it leaves to the role."""

    changes: list[str]
    files: list[DaemonFile]
    services: list[DaemonService]


def prepare(stacks: Sequence[Stack], unavailable: Collection[str], check: bool) -> Prepared:
    """Make ready for the daemons of those stacks whose components are installed.

    This installs the runtimes' launchers, and notes each templated file in the ledger.
    """
    os.umask(0o022)
    groups: dict[str, list[Stack]] = {}
    for stack in stacks:
        if _is_installed(stack, unavailable):
            groups.setdefault(stack["components"]["engine"]["name"], []).append(stack)
    prepared = Prepared([], [], [])
    for component, group in groups.items():
        engine = ENGINES[group[0]["engine"]]
        programs, templated = engine.describe_daemon(group)
        prepared.changes.extend(engine.install_launchers(group, check))
        targets = [Path(file["dest"]) for file in templated]
        if not check:
            ledger.reserve_files(targets)
        for file, target in zip(templated, targets):
            prepared.files.append({**file, "component": component, "checksum": _checksum(target)})
        stale = any(services.is_stale(name, path, targets) for name, path in programs.items())
        for name, path in programs.items():
            prepared.services.append(
                {"name": name, "component": component, "program": str(path), "stale": stale}
            )
    # In check mode, a file that several stacks share has been listed for each.
    return prepared._replace(changes=list(dict.fromkeys(prepared.changes)))


def start_failures(restarted: Sequence[DaemonService], clock: float) -> Unavailability:
    """Return why each engine is unusable whose services have not all started since `clock`."""
    unavailable: Unavailability = {}
    for service in restarted:
        # The first failure is the cause: a later service of the same engine needs the earlier.
        if service["component"] not in unavailable:
            failure = services.start_failure(service["name"], Path(service["program"]), clock)
            if failure:
                unavailable[service["component"]] = failure
    return unavailable


def _checksum(path: Path) -> str | None:
    return files.file_digest(path, "sha1").partition(":")[2] if path.exists() else None


def _is_installed(stack: Stack, unavailable: Collection[str]) -> bool:
    return all(part["name"] not in unavailable for part in stack["components"].values())
