"""Starting a run detached, one at a time, stopping it, and packing its results.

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
from typing import IO, Iterator

from ..common import files, paths
from ..common.errors import Refusal
from ..linux import procfs
from ..model import ShippedPlan
from . import retention
from .journal import Journal

# The control node leaves this beside the results, once it has them safely.
RECEIPT = "fetched"
_PATIENCE = 600
# In the lock file, in place of a run's name.
_MAINTENANCE = "(maintenance)"
# Asking who holds the lock takes it for a moment, so taking it is tried for this many seconds.
_LOCK_PATIENCE = 1


def _take(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _holder() -> tuple[str, str] | None:
    """The name and process id of whoever holds the host's lock."""
    try:
        with paths.LOCK.open() as lock:
            if _take(lock.fileno(), fcntl.LOCK_SH):
                return None
            name, _, pid = lock.read().strip().partition(" ")
    except FileNotFoundError:
        return None
    return name or "that is starting", pid


def running() -> str | None:
    """The run whose runner is at work."""
    holder = _holder()
    return holder[0] if holder and holder[0] != _MAINTENANCE else None


def busy() -> str | None:
    """What to tell a second operator, while the host's lock is held."""
    holder = _holder()
    if not holder:
        return None
    name, pid = holder
    if name == _MAINTENANCE:
        return (
            f"the host is being provisioned or reset by another playbook (process {pid} on the "
            "host); try again when that has ended"
        )
    return (
        f"the host is busy with run {name}; see it with playbooks/status.yml, or stop it with "
        f"playbooks/stop.yml -e testbed_run={name}"
    )


def _busy() -> str:
    return busy() or "the host was busy a moment ago; try again"


def unfetched() -> list[str]:
    """The runs whose results exist only here."""
    names = [path.parents[1].name for path in sorted(paths.RUNS.glob("*/private/results"))]
    return [name for name in names if not any(path.exists() for path in _receipts(name))]


def receipt(run: str) -> Path:
    return paths.RUNS / run / RECEIPT


def _receipts(run: str) -> tuple[Path, Path]:
    """Earlier releases left the receipt in `private`."""
    return receipt(run), paths.RUNS / run / "private" / RECEIPT


def journal(folder: Path) -> Journal:
    return Journal(folder / "private/results")


def orders(folder: Path) -> ShippedPlan:
    plan: ShippedPlan = json.loads((folder / "private/plan.json").read_text())
    return plan


@contextlib.contextmanager
def locked() -> Iterator[IO[str] | None]:
    """The host's lock, or None while another process has it."""
    deadline = time.monotonic() + _LOCK_PATIENCE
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


@contextlib.contextmanager
def maintenance() -> Iterator[None]:
    """Hold the host's lock for a step of provisioning or reset, or refuse if it is taken."""
    with locked() as lock:
        if not lock:
            raise Refusal(_busy())
        _sign(lock, _MAINTENANCE, os.getpid())
        yield


def _sign(lock: IO[str], name: str, pid: int) -> None:
    """Say who holds the lock. A full disk must not keep reset from making room."""
    with contextlib.suppress(OSError):
        os.write(lock.fileno(), f"{name} {pid}\n".encode())


def start(plan: ShippedPlan, runner: bytes) -> int:
    """The folder is there already if the run is resumed."""
    os.umask(0o022)
    paths.RUNS.mkdir(parents=True, exist_ok=True)
    with locked() as lock:
        if not lock:
            raise Refusal(_busy())
        folder = paths.RUNS / plan["run"]
        retention.prune(keep=[plan["run"], *unfetched()])
        _furnish(folder, plan, runner)
        with (folder / "alive").open("w") as alive, (folder / "progress.log").open("a") as log:
            fcntl.flock(alive, fcntl.LOCK_EX)
            child = subprocess.Popen(
                [sys.executable, "-I", "-X", "utf8", *_arguments(folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=paths.ENVIRONMENT,
                start_new_session=True,
                pass_fds=(lock.fileno(), alive.fileno()),
            )
        _sign(lock, plan["run"], child.pid)
    return child.pid


def _arguments(folder: Path) -> tuple[str, str]:
    return str(folder / "private/runner.pyz"), str(folder)


def _furnish(folder: Path, plan: ShippedPlan, runner: bytes) -> None:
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
    """Whether it was at work. Its runner cleans up as at any other end."""
    if running() is None:
        return False
    if running() != run:
        raise Refusal(_busy())
    if check:
        return True
    # By their arguments: the process that the lock names may be gone, and its id another's.
    for entry in procfs.processes():
        if entry.args[-2:] == _arguments(paths.RUNS / run) and entry.is_on_this_host():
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
    results = paths.RUNS / run / "private/results"
    if not results.is_dir():
        raise Refusal(f"run {run} left no results here; see {paths.RUNS / run}/progress.log")
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=6) as tar:
        for path in sorted(results.rglob("*")):
            if path.is_file() and not path.name.startswith("."):
                tar.add(path, str(path.relative_to(results)))
    return archive.getvalue()
