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
from . import daemon_json

_DEFAULT = Path("/etc/docker/daemon.json")


def _daemon_arguments() -> str:
    """dockerd's command line: that of the running daemon, or else that of its systemd unit."""
    properties = "--property=MainPID,ExecStart,Environment,EnvironmentFiles"
    unit = process.run(["systemctl", "show", "docker", properties], 60).text
    pid = re.search(r"^MainPID=([1-9]\d*)$", unit, re.M)
    arguments = pid and files.read_text(f"/proc/{pid[1]}/cmdline")
    return arguments.replace("\0", " ") if arguments else _unit_arguments(unit)


def _unit_arguments(unit: str) -> str:
    """A unit's command with its variables filled in, such as Debian's $DOCKER_OPTS."""
    variables = {}
    for line in re.findall(r"^Environment=(.*)", unit, re.M):
        for quoted, plain in re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', line):
            name, value = (quoted or plain).partition("=")[::2]
            variables[name] = value
    for path in re.findall(r"^EnvironmentFiles=(.*) \(ignore_errors", unit, re.M):
        text = (files.read_text(path) or "").replace("\\\n", "")
        for name, value in re.findall(r"""^[ \t]*(\w+)=("[^"]*"|'[^']*'|.*)""", text, re.M):
            variables[name] = value.strip("\"'")
    command = " ".join(re.findall(r"^ExecStart=(.*)", unit, re.M))
    return re.sub(r"\$\{?(\w+)\}?", lambda found: variables.get(found[1], ""), command)


def location() -> Path:
    """The path of the configuration file that the system's Docker reads."""
    given = re.search(r"--config-file[= ](\S+)", _daemon_arguments())
    return Path(given[1] if given else _DEFAULT).resolve()


def _text(path: Path) -> str:
    """A daemon.json's text, which is `{}` for a missing file. Raises Refusal if it is invalid."""
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        text = text if text.strip() else "{}"
        config = json.loads(text)
    except ValueError as error:
        raise Refusal(f"{path} is not valid JSON ({error}); fix it") from error
    if not isinstance(config, dict) or any(
        member.key == "runtimes" and not member.text.startswith("{")
        for member in daemon_json.members(text)
    ):
        raise Refusal(f"{path} and its `runtimes` must be JSON objects; fix it")
    return text


def read(path: Path) -> dict[str, Any]:
    """A daemon.json, which is empty if the file is missing. Raises Refusal if it is invalid."""
    text = _text(path)
    config: dict[str, Any] = json.loads(text)
    if "runtimes" in config:
        entries = daemon_json.runtimes(text)
        config["runtimes"] = {name: json.loads(entry) for name, entry in entries.items()}
    return config


def skip_reason() -> str | None:
    """Why the system's Docker cannot be measured, or its configuration must not be changed."""
    arguments, path = _daemon_arguments(), location()
    if "--add-runtime" in arguments:
        return (
            "dockerd is given --add-runtime, and would not start with runtimes in its "
            "configuration file too; move that option into daemon.json"
        )
    try:
        config = read(path)
    except Refusal as reason:
        return str(reason)
    if config.get("userns-remap"):
        return _remapped(f"{path} sets userns-remap")
    if any(re.findall(r"--userns-remap[= ][\"']?([^\s\"']*)", arguments)[-1:]):
        return _remapped("dockerd is given --userns-remap")
    if running() and "name=userns" in _security_options():
        return _remapped("Docker was started with userns-remap")
    return None


def _security_options() -> str:
    return process.run(["docker", "info", "--format", "{{json .SecurityOptions}}"], 120).text


def _remapped(cause: str) -> str:
    return (
        f"{cause}, so a container's root could not use the folders that the testbed binds; "
        "restart Docker without it, or pin a downloaded Docker, which runs beside yours"
    )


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
    present = read(path).get("runtimes", {})
    new = {name: entry for name, entry in runtimes.items() if present.get(name) != entry}
    if new and not check:
        path.parent.mkdir(mode=0o755, exist_ok=True)
        if path.exists() and not files.backup(path).exists():
            shutil.copy2(path, files.backup(path))
        text = _text(path)
        entries = daemon_json.runtimes(text)
        for name, entry in new.items():
            entries[name] = json.dumps(entry, indent=2).replace("\n", "\n    ")
        files.replace(path, daemon_json.with_runtimes(text, entries).encode())
    return [f"{path}: set runtimes.{name} to {json.dumps(entry)}" for name, entry in new.items()]


def withdraw(path: Path, existed: bool, check: bool) -> list[str]:
    """Take our runtimes out again. A file that nobody else has changed gets its old bytes back."""
    config, backup = read(path), files.backup(path)
    runtimes = config.get("runtimes", {})
    ours = [name for name, entry in runtimes.items() if is_ours(name, entry)]
    if config.get("default-runtime") in ours:
        raise Refusal(f"{path} has one of the testbed's runtimes as its default; choose another")
    if ours and not check:
        text = _text(path)
        rest = {name: each for name, each in daemon_json.runtimes(text).items() if name not in ours}
        text = daemon_json.with_runtimes(text, rest)
        if not existed and not daemon_json.members(text):
            path.unlink()
        elif backup.exists() and _is_unchanged(text, _text(backup)):
            files.replace(path, backup.read_bytes())
        else:
            files.replace(path, text.encode())
        if running():
            process.output(["systemctl", "reload", "docker"], 600)
    if backup.exists() and not check:
        os.unlink(backup)
    return [f"{path}: remove runtimes.{name}" for name in ours]


def _is_unchanged(text: str, original: str) -> bool:
    """Whether a file without our runtimes has the settings that it had before our first edit."""
    # An earlier version of the testbed kept only the last of a key that was given twice.
    last_keys = json.dumps(json.loads(original))
    return any(daemon_json.same_settings(text, each) for each in (original, last_keys))


def is_ours(name: str, entry: DockerRuntime) -> bool:
    """Whether an entry under `runtimes` is one that the testbed has added."""
    if not name.startswith(paths.runtime_name("")):
        return False
    program = entry.get("path") or entry.get("runtimeType", "")
    return paths.COMPONENTS in Path(program).parents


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
