"""Runs on a host: the host's lock, and starting, stopping and packing a run.

A run's folder has `progress.log` and `alive` for anyone to read, so that following it needs no
sudo. The runner holds a lock on `alive` and on the host's lock file for as long as it lives.
Provisioning and reset hold the host's lock too, so that neither happens during a run.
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
from typing import IO, ContextManager, Iterator, Mapping

from ..common import files, paths, secrets
from ..common.errors import Refusal
from ..linux import procfs
from ..model import ShippedPlan
from . import retention
from .journal import Journal

# The control node creates this file in a run's folder once it has fetched the results.
RECEIPT = "fetched"
_STOP_TIMEOUT = 600
# The holder's name in the lock file during provisioning and reset.
_MAINTENANCE = "(maintenance)"
# And while an operator uses `testbed-run`.
_BY_HAND = "(testbed-run)"
# Seconds to retry the lock for, since `_holder` in another process takes it for a moment.
_LOCK_TIMEOUT = 1


def _take(descriptor: int, kind: int) -> bool:
    """Try to take a file lock without waiting, and return whether that worked."""
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _holder() -> tuple[str, str] | None:
    """Return the name and process id of the holder of the host's lock, or None if it is free."""
    try:
        with paths.LOCK.open() as lock:
            if _take(lock.fileno(), fcntl.LOCK_SH):
                return None
            name, _, pid = lock.read().strip().partition(" ")
    except FileNotFoundError:
        return None
    return name or "that is starting", pid


def running() -> str | None:
    """Return the name of the run in progress, or None."""
    holder = _holder()
    return holder[0] if holder and holder[0] not in (_MAINTENANCE, _BY_HAND) else None


def busy() -> str | None:
    """Return a message that says who holds the host's lock, or None if it is free."""
    holder = _holder()
    if not holder:
        return None
    name, pid = holder
    if name == _BY_HAND:
        return (
            f"somebody is using testbed-run (process {pid} on the host); try again when that has "
            "ended"
        )
    if name == _MAINTENANCE:
        return (
            f"the host is being provisioned or reset by another playbook (process {pid} on the "
            "host); try again when that has ended"
        )
    return (
        f"the host is busy with run {name}; see it with playbooks/status.yml, or stop it with "
        f"playbooks/stop.yml -e testbed_run={name}"
    )


def _busy_message() -> str:
    return busy() or "the host was busy a moment ago; try again"


def unfetched() -> list[str]:
    """Return the runs whose results the control node has not fetched."""
    names = [path.parents[1].name for path in sorted(paths.RUNS.glob("*/private/results"))]
    return [name for name in names if not any(path.exists() for path in _receipts(name))]


def receipt(run: str) -> Path:
    """Return the path of the marker file that says that a run's results were fetched."""
    return paths.RUNS / run / RECEIPT


def _receipts(run: str) -> tuple[Path, Path]:
    """Return both possible paths of a run's receipt. Earlier releases put it in `private`."""
    return receipt(run), paths.RUNS / run / "private" / RECEIPT


def journal(folder: Path) -> Journal:
    """Return the journal of the run in `folder`."""
    return Journal(folder / "private/results")


def read_plan(folder: Path) -> ShippedPlan:
    """Read the plan of the run in `folder`."""
    plan: ShippedPlan = json.loads((folder / "private/plan.json").read_text())
    return plan


@contextlib.contextmanager
def locked() -> Iterator[IO[str] | None]:
    """Hold the host's lock. Yields the lock file, or None if another process holds it."""
    deadline = time.monotonic() + _LOCK_TIMEOUT
    while time.monotonic() < deadline:
        paths.make_state()
        with open(os.open(paths.LOCK, os.O_RDWR | os.O_CREAT, 0o600), "w") as lock:
            # A file without links is one that reset has just deleted, and locks nothing.
            if _take(lock.fileno(), fcntl.LOCK_EX) and os.fstat(lock.fileno()).st_nlink:
                lock.truncate()
                yield lock
                return
        time.sleep(0.05)
    yield None


def maintenance() -> ContextManager[None]:
    """Hold the host's lock for a step of provisioning or reset, or refuse if it is taken."""
    return _held_by(_MAINTENANCE)


def by_hand() -> ContextManager[None]:
    """Hold the host's lock for `testbed-run`, or refuse if it is taken."""
    return _held_by(_BY_HAND)


@contextlib.contextmanager
def _held_by(name: str) -> Iterator[None]:
    with locked() as lock:
        if not lock:
            raise Refusal(_busy_message())
        _record_holder(lock, name, os.getpid())
        yield


def _record_holder(lock: IO[str], name: str, pid: int) -> None:
    """Write the holder's name and id to the lock file.

    Errors are ignored, so that reset still works on a full disk.
    """
    with contextlib.suppress(OSError):
        os.write(lock.fileno(), f"{name} {pid}\n".encode())


def start(plan: ShippedPlan, runner: bytes, secret_values: Mapping[str, str] | None = None) -> int:
    """Start or resume a run as a detached process, and return its process id."""
    os.umask(0o022)
    paths.RUNS.mkdir(parents=True, exist_ok=True)
    with locked() as lock:
        if not lock:
            raise Refusal(_busy_message())
        folder = paths.RUNS / plan["run"]
        retention.prune(keep=[plan["run"], *unfetched()])
        _prepare_folder(folder, plan, runner)
        with (folder / "alive").open("w") as alive, (folder / "progress.log").open("a") as log:
            fcntl.flock(alive, fcntl.LOCK_EX)
            child = subprocess.Popen(
                [sys.executable, "-I", "-X", "utf8", *_arguments(folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={**paths.ENVIRONMENT, **secrets.for_runner(secret_values or {})},
                start_new_session=True,
                pass_fds=(lock.fileno(), alive.fileno()),
            )
        _record_holder(lock, plan["run"], child.pid)
    return child.pid


def _arguments(folder: Path) -> tuple[str, str]:
    return str(folder / "private/runner.pyz"), str(folder)


def _prepare_folder(folder: Path, plan: ShippedPlan, runner: bytes) -> None:
    """Write the plan and the runner to a run's folder, which exists already on a resume."""
    try:
        folder.mkdir(exist_ok=True)
        (folder / "private").mkdir(mode=0o700, exist_ok=True)
        files.write_json(folder / "private/plan.json", plan)
        files.replace(folder / "private/runner.pyz", runner)
        journal(folder).reserve()
        for path in _receipts(folder.name):
            path.unlink(missing_ok=True)
        if (folder / "progress.log").exists():
            (folder / "progress.log").rename(folder / f"progress-until-{files.timestamp()}.log")
    except OSError as error:
        raise Refusal(f"cannot write to {folder} ({error.strerror}); make room there") from error


def stop(run: str, check: bool) -> bool:
    """Stop a run and wait for its runner to clean up. Return whether it was running."""
    if running() is None:
        return False
    if running() != run:
        raise Refusal(_busy_message())
    if check:
        return True
    # Match by arguments: the process id in the lock file may have been reused.
    for entry in procfs.processes():
        if entry.args[-2:] == _arguments(paths.RUNS / run) and entry.is_on_this_host():
            with contextlib.suppress(ProcessLookupError):
                os.kill(entry.pid, signal.SIGTERM)
    deadline = time.monotonic() + _STOP_TIMEOUT
    while running() == run:
        if time.monotonic() > deadline:
            raise Refusal(
                f"run {run} has not ended within {_STOP_TIMEOUT} s; see `dmesg` on the host"
            )
        time.sleep(0.2)
    return True


def pack(run: str) -> bytes:
    """Return a run's results as a .tar.gz file. It is built in memory, as the disk may be full."""
    results = paths.RUNS / run / "private/results"
    if not results.is_dir():
        raise Refusal(f"run {run} left no results here; see {paths.RUNS / run}/progress.log")
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=6) as tar:
        for path in sorted(results.rglob("*")):
            if path.is_file() and not path.name.startswith("."):
                tar.add(path, str(path.relative_to(results)))
    return archive.getvalue()
