"""The environment variables of a sandbox's command."""

from __future__ import annotations

import os
from pathlib import Path

from ..common import paths, secrets
from ..model import Program


def public(program: Program | None) -> dict[str, str]:
    """Return the variables that may be on a command line."""
    return dict(program["env"] if program else paths.ENVIRONMENT)


def secret(program: Program | None) -> dict[str, str]:
    """Return the variables whose values are secret."""
    names = program["secrets"] if program else {}
    return {variable: secrets.value(name) for variable, name in names.items()}


def whole(program: Program | None) -> dict[str, str]:
    """Return all variables."""
    return {**public(program), **secret(program)}


def _file(sandbox: str) -> Path:
    # /run is in memory.
    return Path("/run", f"{sandbox}.env")


def options(program: Program | None, sandbox: str) -> list[str]:
    """Return the options that set the variables in Docker, Podman and ctr.

    Any user can read a command line, so the secrets go in a file, which `remove_file` deletes.
    """
    found = [f"--env={key}={value}" for key, value in public(program).items()]
    lines = [f"{key}={value}\n" for key, value in secret(program).items()]
    if lines:
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        with open(os.open(_file(sandbox), flags, 0o600), "w", encoding="utf-8") as stream:
            stream.writelines(lines)
        found.append(f"--env-file={_file(sandbox)}")
    return found


def remove_file(program: Program | None, sandbox: str) -> None:
    """Delete the file that `options` wrote for a sandbox, if any."""
    if program and program["secrets"]:
        _file(sandbox).unlink(missing_ok=True)
