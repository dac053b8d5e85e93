"""The systemd services of the testbed's own daemons, which run beside the operator's."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Mapping, Sequence

from ..common import causes, paths, process
from . import ledger

_UNITS = Path("/etc/systemd/system")


def unit(daemon: paths.Daemon, command: Sequence[str], after: str = "") -> dict[Path, str]:
    """Return the path and text of a daemon's systemd unit.

    The daemon runs in an empty network namespace, which its sandboxes see as the host's network.
    """
    needs = f"Requires={after}.service\nAfter={after}.service\n" if after else ""
    launch = "/usr/bin/unshare --net /bin/sh -c 'ip link set lo up && exec \"$$@\"' -"
    text = (
        f"[Unit]\nDescription={Path(command[0]).name} of the Runtime Testbed\n{needs}\n"
        "[Service]\nType=notify\n"
        f"Environment=PATH={Path(command[0]).parent}:{paths.ENVIRONMENT['PATH']}\n"
        f"ExecStart={launch} {' '.join(command)}\n"
        "Delegate=yes\nKillMode=process\nTasksMax=infinity\nTimeoutStartSec=600\n"
        "\n[Install]\nWantedBy=multi-user.target\n"
    )
    return {_UNITS / f"{daemon.name}.service": text}


def program(service: str) -> Path | None:
    """Return the executable that a service runs, or None if it is stopped.

    If the file has been replaced since the service started, the name ends in " (deleted)".
    """
    show = ["systemctl", "show", "--value", "--property=MainPID", service]
    running = Path("/proc", process.output(show, 120).strip(), "exe")
    return Path(os.readlink(running)) if running.exists() else None


def serving(service: str, daemon: Path) -> bool:
    """Return whether a service runs exactly this file. All versions share one service."""
    return program(service) == daemon.resolve()


def write(contents: Mapping[Path, str], check: bool) -> list[str]:
    """Write unit and configuration files, and return the changes."""
    return [
        change for path, text in contents.items() for change in ledger.own_file(path, text, check)
    ]


def control(verb: str, names: Sequence[str]) -> str | None:
    """Run `systemctl VERB`. Return None, or why it failed, quoting the daemons' logs if it can."""
    since = f"--since=@{time.time():.6f}"
    result = process.run(["systemctl", verb, *names], 900)
    if result.status == 0:
        return None
    process.run(["journalctl", "--sync"], 60)
    # Matching on this field leaves out systemd's own messages about the unit.
    own_lines = [f"_SYSTEMD_UNIT={name}.service" for name in names]
    log = process.run(["journalctl", "--quiet", "--output=cat", since, *own_lines], 60).text
    units = " ".join(f"-u {name}" for name in names)
    cause = causes.quote(log) or result.complaint()
    action = "reload" if verb == "reload" else "start"
    return f"{names[0]} does not {action} ({cause}); see `journalctl {units}`"


def restart(names: Sequence[str], check: bool) -> tuple[list[str], str | None]:
    """Enable and restart services. Return the changes, and an error message or None."""
    if not check:
        process.output(["systemctl", "daemon-reload"], 300)
        process.output(["systemctl", "enable", *names], 300)
        problem = control("restart", names)
        if problem:
            return [], problem
    return [f"systemctl restart {' '.join(names)}"], None


def apply(
    daemon: paths.Daemon, binary: Path, contents: Mapping[Path, str], check: bool
) -> tuple[list[str], str | None]:
    """Write a daemon's files, and restart it if they changed or it is not running `binary`.

    Returns the changes, and why the daemon is unusable if it is.
    """
    changes = write(contents, check)
    if not changes and serving(daemon.name, binary):
        return [], None
    restarted, problem = restart([daemon.name], check)
    return changes + restarted, problem


def present(daemons: Sequence[paths.Daemon]) -> list[str]:
    """The names of those daemons whose unit file is installed."""
    return [d.name for d in daemons if (_UNITS / f"{d.name}.service").exists()]


def stop(daemons: Sequence[paths.Daemon], check: bool) -> list[str]:
    """Stop and disable those daemons that are installed, and return the changes."""
    names = present(daemons)
    if names and not check:
        process.output(["systemctl", "disable", "--now", *names], 900)
    return [f"stop {name}" for name in names]
