"""Starting a run detached, one at a time, and packing its results.

A run's folder has `progress.log` and `alive` for anyone to read, so that following it needs no
sudo. The runner holds a lock on `alive` and on the host's lock file for as long as it lives.
"""

from __future__ import annotations

import fcntl
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any, Mapping

from . import files, layout
from .errors import Refusal

# The control node leaves this beside the results, once it has them safely.
RECEIPT = "fetched"


def _take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _busy() -> str:
    run, _, pid = (files.read_text(layout.LOCK) or "").partition(" ")
    return (
        f"the host is busy with run {run}; follow and fetch it with playbooks/collect.yml "
        f"-e testbed_run={run}, or stop it there with `sudo kill {pid}`"
    )


def busy() -> str | None:
    """What to tell a second operator, while a runner is at work."""
    if not layout.LOCK.exists():
        return None
    with layout.LOCK.open("rb") as lock:
        return None if _take(lock.fileno(), fcntl.LOCK_SH) else _busy()


def unfetched() -> list[str]:
    """The runs whose results exist only here."""
    results = sorted(layout.RUNS.glob("*/private/results"))
    return [r.parents[1].name for r in results if not r.with_name(RECEIPT).exists()]


def start(plan: Mapping[str, Any], runner: bytes) -> int:
    os.umask(0o022)
    layout.RUNS.mkdir(parents=True, exist_ok=True)
    with open(os.open(layout.LOCK, os.O_RDWR | os.O_CREAT, 0o600), "w") as lock:
        if not _take(lock.fileno(), fcntl.LOCK_EX):
            raise Refusal(_busy())
        folder = layout.RUNS / plan["run"]
        folder.mkdir()
        (folder / "private").mkdir(mode=0o700)
        files.write_json(folder / "private/plan.json", plan)
        files.replace(folder / "private/runner.pyz", runner)
        with (folder / "alive").open("w") as alive, (folder / "progress.log").open("a") as log:
            fcntl.flock(alive, fcntl.LOCK_EX)
            child = subprocess.Popen(
                [sys.executable, "-I", "-X", "utf8", folder / "private/runner.pyz", folder],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=layout.ENVIRONMENT,
                start_new_session=True,
                pass_fds=(lock.fileno(), alive.fileno()),
            )
        lock.truncate()
        lock.write(f"{plan['run']} {child.pid}\n")
    return child.pid


def pack(run: str) -> Path:
    private = layout.RUNS / run / "private"
    if not (private / "results").is_dir():
        raise Refusal(f"run {run} left no results here; see {private.parent}/progress.log")
    archive = private / "results.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        for path in sorted((private / "results").rglob("*")):
            if path.is_file() and not path.name.startswith("."):
                tar.add(path, str(path.relative_to(private / "results")))
    return archive
