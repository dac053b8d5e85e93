"""Starting a run detached, one at a time, stopping it, and packing its results.

A run's folder has `progress.log` and `alive` for anyone to read, so that following it needs no
sudo. The runner holds a lock on `alive` and on the host's lock file for as long as it lives.
"""

from __future__ import annotations

import contextlib
import fcntl
import io
import json
import os
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from typing import IO, Any, Iterator, Mapping

from . import files, layout, procfs
from .errors import Refusal
from .journal import Journal

# The control node leaves this beside the results, once it has them safely.
RECEIPT = "fetched"
_PATIENCE = 600


def _take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _holder() -> str:
    return (files.read_text(layout.LOCK) or "").partition(" ")[0]


def _busy() -> str:
    return (
        f"the host is busy with run {_holder()}; see it with playbooks/status.yml, or stop it with "
        f"playbooks/stop.yml -e testbed_run={_holder()}"
    )


def running() -> str | None:
    """The run whose runner is at work."""
    if not layout.LOCK.exists():
        return None
    with layout.LOCK.open("rb") as lock:
        return None if _take(lock.fileno(), fcntl.LOCK_SH) else _holder() or "that is starting"


def busy() -> str | None:
    """What to tell a second operator, while a runner is at work."""
    return _busy() if running() else None


def unfetched() -> list[str]:
    """The runs whose results exist only here."""
    results = sorted(layout.RUNS.glob("*/private/results"))
    return [r.parents[1].name for r in results if not r.with_name(RECEIPT).exists()]


def receipt(run: str) -> Path:
    return layout.RUNS / run / "private" / RECEIPT


def journal(folder: Path) -> Journal:
    return Journal(folder / "private/results")


def orders(folder: Path) -> Any:
    return json.loads((folder / "private/plan.json").read_text())


@contextlib.contextmanager
def locked() -> Iterator[IO[str] | None]:
    """The host's lock, or None while a runner has it."""
    with open(os.open(layout.LOCK, os.O_RDWR | os.O_CREAT, 0o600), "w") as lock:
        yield lock if _take(lock.fileno(), fcntl.LOCK_EX) else None


def start(plan: Mapping[str, Any], runner: bytes) -> int:
    """The folder is there already if the run is resumed."""
    os.umask(0o022)
    layout.RUNS.mkdir(parents=True, exist_ok=True)
    with locked() as lock:
        if not lock:
            raise Refusal(_busy())
        folder = layout.RUNS / plan["run"]
        _furnish(folder, plan, runner)
        with (folder / "alive").open("w") as alive, (folder / "progress.log").open("a") as log:
            fcntl.flock(alive, fcntl.LOCK_EX)
            child = subprocess.Popen(
                [sys.executable, "-I", "-X", "utf8", *_arguments(folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=layout.ENVIRONMENT,
                start_new_session=True,
                pass_fds=(lock.fileno(), alive.fileno()),
            )
        lock.write(f"{plan['run']} {child.pid}\n")
        lock.truncate()
    return child.pid


def _arguments(folder: Path) -> tuple[str, str]:
    return str(folder / "private/runner.pyz"), str(folder)


def _furnish(folder: Path, plan: Mapping[str, Any], runner: bytes) -> None:
    try:
        folder.mkdir(exist_ok=True)
        (folder / "private").mkdir(mode=0o700, exist_ok=True)
        files.write_json(folder / "private/plan.json", plan)
        files.replace(folder / "private/runner.pyz", runner)
        journal(folder).reserve()
        receipt(folder.name).unlink(missing_ok=True)
        if (folder / "progress.log").exists():
            (folder / "progress.log").rename(folder / f"progress-until-{files.timestamp()}.log")
    except OSError as error:
        raise Refusal(f"cannot write to {folder} ({error.strerror}); make room there") from error


def stop(run: str, check: bool) -> bool:
    """Whether it was at work. Its runner cleans up as at any other end."""
    if running() is None:
        return False
    if running() != run:
        raise Refusal(_busy())
    if check:
        return True
    # By their arguments: the process that the lock names may be gone, and its id another's.
    for entry in procfs.processes():
        if entry.args[-2:] == _arguments(layout.RUNS / run) and entry.is_on_this_host():
            with contextlib.suppress(ProcessLookupError):
                os.kill(entry.pid, signal.SIGTERM)
    deadline = time.monotonic() + _PATIENCE
    while running() == run:
        if time.monotonic() > deadline:
            raise Refusal(f"run {run} has not ended within {_PATIENCE} s; see `dmesg` on the host")
        time.sleep(0.2)
    return True


def pack(run: str) -> bytes:
    """In memory, since the disk may be full."""
    results = layout.RUNS / run / "private/results"
    if not results.is_dir():
        raise Refusal(f"run {run} left no results here; see {layout.RUNS / run}/progress.log")
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=6) as tar:
        for path in sorted(results.rglob("*")):
            if path.is_file() and not path.name.startswith("."):
                tar.add(path, str(path.relative_to(results)))
    return archive.getvalue()
