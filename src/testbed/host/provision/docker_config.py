"""The testbed's runtimes in Docker's configuration, beside whatever else is there."""

from __future__ import annotations

import json
import os
import shutil
import time
from pathlib import Path
from typing import Any, Mapping

from .. import files, process, procfs
from ..errors import Refusal

_DEFAULT = Path("/etc/docker/daemon.json")


def _daemon_option(name: str) -> str | None:
    """An option of the running system daemon; one inside a container is not ours."""
    own = os.readlink("/proc/self/ns/pid")
    for daemon in procfs.processes():
        if daemon.name == "dockerd" and daemon.parent == 1 and daemon.link("ns/pid") == own:
            for option, following in zip(daemon.args, (*daemon.args[1:], "")):
                if option.partition("=")[0] == name:
                    return option.partition("=")[2] or following
    return None


def location() -> Path:
    return Path(_daemon_option("--config-file") or _DEFAULT).resolve()


def read(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        config = json.loads(text) if text.strip() else {}
    except ValueError as error:
        raise Refusal(f"{path} is not valid JSON ({error}); mend it") from error
    if not isinstance(config, dict) or not isinstance(config.get("runtimes", {}), dict):
        raise Refusal(f"{path} and its `runtimes` must be JSON objects; mend it")
    return config


def obstacle() -> str | None:
    """Why Docker's configuration must not be touched."""
    if _daemon_option("--add-runtime") is not None:
        return (
            "dockerd runs with --add-runtime, and would not start again with runtimes in its "
            "configuration file too; move that option into daemon.json"
        )
    try:
        read(location())
    except Refusal as reason:
        return str(reason)
    return None


def merge(path: Path, runtimes: Mapping[str, Any], check: bool) -> dict[str, str] | None:
    """Add `runtimes`, and return the difference, if there is one.

    The difference shows our entries alone, since the rest of the file may hold passwords.
    """
    config = read(path)
    present = config.get("runtimes", {})
    before = {name: present[name] for name in runtimes if name in present}
    if before == runtimes:
        return None
    if not check:
        _write(path, {**config, "runtimes": {**present, **runtimes}})
    return {
        "before": files.to_json({"runtimes": before}),
        "after": files.to_json({"runtimes": runtimes}),
        "before_header": str(path),
        "after_header": str(path),
    }


def _write(path: Path, config: Mapping[str, Any]) -> None:
    path.parent.mkdir(mode=0o755, exist_ok=True)
    draft = path.with_name(f".{path.name}.testbed")
    draft.touch(mode=0o644)
    if path.exists():
        old = path.stat()
        os.chown(draft, old.st_uid, old.st_gid)
        shutil.copymode(path, draft)
        backup = path.with_name(f"{path.name}.before-testbed")
        if not backup.exists():
            shutil.copy2(path, backup)
    files.write_synced(draft, files.to_json(config).encode())
    os.replace(draft, path)


def running() -> bool:
    """Asked of systemd, because asking Docker would start it through its socket."""
    return process.run(["systemctl", "is-active", "--quiet", "docker"], 60).status == 0


def activate(runtimes: Mapping[str, Any], check: bool) -> tuple[list[str], str | None]:
    """Start or reload the daemon. Returns what was done, and why Docker is unusable if it is."""
    verb = "reload" if running() else "start"
    if verb == "reload" and _active(runtimes):
        return [], None
    argv = ["systemctl", verb, "docker"]
    if not check:
        result = process.run(argv, 600)
        if result.status != 0:
            return [], f"Docker does not {verb} ({result.complaint()}); see `journalctl -u docker`"
        if not _active(runtimes, wait=30):
            return [], (
                f"Docker did not take its new runtimes on a {verb}; see `journalctl -u docker`, "
                "and restart it when that suits its containers"
            )
    return [" ".join(argv)], None


def _active(runtimes: Mapping[str, Any], wait: float = 0) -> bool:
    """Whether the running daemon knows `runtimes`. It applies a reload in its own time."""
    deadline = time.monotonic() + wait
    while True:
        result = process.run(["docker", "info", "--format", "{{json .Runtimes}}"], 60)
        known = (json.loads(result.text) if result.status == 0 else None) or {}
        if all(_same(known.get(name, {}), entry) for name, entry in runtimes.items()):
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.3)


def _same(known: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    """Docker leaves out an empty list."""
    return all((known.get(key) or None) == (value or None) for key, value in wanted.items())
