"""Adding the testbed's runtimes to the system's daemon.json, and removing them again."""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from pathlib import Path
from typing import Any, Mapping, Sequence

from ...common import files, paths, process
from ...common.errors import Refusal
from ...model import (
    DockerRuntime,
)
from ...state import ledger, services

_DEFAULT = Path("/etc/docker/daemon.json")


def _daemon_arguments() -> str:
    """dockerd's command line: that of the running daemon, or else that of its systemd unit."""
    unit = process.run(["systemctl", "show", "docker", "--property=MainPID,ExecStart"], 60).text
    pid = re.search(r"^MainPID=([1-9]\d*)$", unit, re.M)
    return (pid and files.read_text(f"/proc/{pid[1]}/cmdline") or unit).replace("\0", " ")


def location() -> Path:
    """The path of the configuration file that the system's Docker reads."""
    given = re.search(r"--config-file[= ](\S+)", _daemon_arguments())
    return Path(given[1] if given else _DEFAULT).resolve()


def read(path: Path) -> dict[str, Any]:
    """A daemon.json, which is empty if the file is missing. Raises Refusal if it is invalid."""
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        config = json.loads(text) if text.strip() else {}
    except ValueError as error:
        raise Refusal(f"{path} is not valid JSON ({error}); fix it") from error
    if not isinstance(config, dict) or not isinstance(config.get("runtimes", {}), dict):
        raise Refusal(f"{path} and its `runtimes` must be JSON objects; fix it")
    return config


def skip_reason() -> str | None:
    """Why Docker's configuration must not be changed, or None."""
    if "--add-runtime" in _daemon_arguments():
        return (
            "dockerd is given --add-runtime, and would not start with runtimes in its "
            "configuration file too; move that option into daemon.json"
        )
    try:
        read(location())
    except Refusal as reason:
        return str(reason)
    return None


def ensure(runtimes: Mapping[str, DockerRuntime], check: bool) -> tuple[list[str], str | None]:
    """Give the system's Docker the runtimes, with a reload and never a restart.

    Returns the changes, and why Docker is unusable if it is.
    """
    path = location()
    before = path.read_bytes() if path.exists() else None
    if not check and str(path) not in ledger.read("docker_config"):
        ledger.note("docker_config", {str(path): {"existed": path.exists()}})
    changes = merge(path, runtimes, check)
    steps, problem = _activate(runtimes, bool(changes), check)
    if problem and changes:
        # Whatever Docker dislikes, our entries must not keep the operator's Docker from starting.
        if before is None:
            path.unlink()
        else:
            files.replace(path, before)
        return [], problem
    return changes + steps, problem


def merge(path: Path, runtimes: Mapping[str, DockerRuntime], check: bool) -> list[str]:
    """Add `runtimes`. The changes show our entries alone, since the rest may hold passwords."""
    config = read(path)
    present = config.get("runtimes", {})
    new = {name: entry for name, entry in runtimes.items() if present.get(name) != entry}
    if new and not check:
        path.parent.mkdir(mode=0o755, exist_ok=True)
        if path.exists() and not files.backup(path).exists():
            shutil.copy2(path, files.backup(path))
        files.write_json(path, {**config, "runtimes": {**present, **new}})
    return [f"{path}: set runtimes.{name} to {json.dumps(entry)}" for name, entry in new.items()]


def withdraw(path: Path, existed: bool, check: bool) -> list[str]:
    """Take our runtimes out again. A file that nobody else has changed gets its old bytes back."""
    config, backup = read(path), files.backup(path)
    runtimes = config.pop("runtimes", {})
    ours = [name for name, entry in runtimes.items() if is_ours(name, entry)]
    if config.get("default-runtime") in ours:
        raise Refusal(f"{path} has one of the testbed's runtimes as its default; choose another")
    rest = {name: entry for name, entry in runtimes.items() if name not in ours}
    if ours and not check:
        if rest:
            config["runtimes"] = rest
        if not existed and not config:
            path.unlink()
        elif backup.exists() and {"runtimes": {}, **read(backup)} == {"runtimes": {}, **config}:
            files.replace(path, backup.read_bytes())
        else:
            files.write_json(path, config)
        if running():
            process.output(["systemctl", "reload", "docker"], 600)
    if backup.exists() and not check:
        os.unlink(backup)
    return [f"{path}: remove runtimes.{name}" for name in ours]


def is_ours(name: str, entry: DockerRuntime) -> bool:
    """Whether an entry under `runtimes` is one that the testbed has added."""
    prefixed = name.startswith(paths.runtime_name(""))
    program = entry.get("path") or entry.get("runtimeType", "")
    return prefixed and paths.COMPONENTS in Path(program).parents


def running() -> bool:
    """Whether the system's Docker runs. Asking Docker itself would start it through its socket."""
    return process.run(["systemctl", "is-active", "--quiet", "docker"], 60).status == 0


def _activate(
    runtimes: Mapping[str, DockerRuntime], changed: bool, check: bool
) -> tuple[list[str], str | None]:
    verb = "reload" if running() else "start"
    if verb == "reload" and not changed and knows(["docker"], runtimes):
        return [], None
    if not check:
        problem = services.control(verb, "docker")
        if problem:
            return [], problem
        if not knows(["docker"], runtimes, wait=60):
            return [], f"Docker did not take our runtimes on a {verb}; see `journalctl -u docker`"
    return [f"systemctl {verb} docker"], None


def knows(client: Sequence[str], runtimes: Mapping[str, DockerRuntime], wait: float = 0) -> bool:
    """Whether the running daemon has `runtimes`. It applies a reload in its own time."""
    deadline = time.monotonic() + wait
    while True:
        result = process.run([*client, "info", "--format", "{{json .Runtimes}}"], 120)
        known = (json.loads(result.text) if result.status == 0 else None) or {}
        if all(name in known and _same(known[name], entry) for name, entry in runtimes.items()):
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.3)


def _same(known: DockerRuntime, wanted: DockerRuntime) -> bool:
    """Whether two entries agree. Docker omits an empty list, and reports nothing of a shim."""
    keys = ("path", "runtimeArgs")
    return all((known.get(key) or None) == (wanted.get(key) or None) for key in keys)
