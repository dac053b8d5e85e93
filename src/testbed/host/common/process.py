"""Running one program under a deadline, with its output and timing."""

from __future__ import annotations

import contextlib
import os
import select
import selectors
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass
from typing import Callable, Mapping, Sequence

from . import causes
from .errors import Refusal
from .paths import ENVIRONMENT

OUTPUT_LIMIT = 16 << 20
# Takes all of a program's stdout and stderr so far.
OutputListener = Callable[[bytearray, bytearray], None]


@dataclass
class Finished:
    """The result of running a program."""

    argv: list[str]
    status: int | None = None
    stdout: bytes = b""
    stderr: bytes = b""
    seconds: float = 0.0
    first_output: float | None = None
    # Why the program was killed or never started; `status` is None then.
    aborted: str | None = None

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace")

    def complaint(self) -> str:
        """Describe the failure in one line: how the program ended, and why."""
        cause = causes.of(self.text, self.stderr.decode(errors="replace"))
        outcome = self.aborted or f"exit status {self.status}"
        return f"{outcome}: {cause}" if cause else outcome


def run(
    argv: Sequence[str],
    timeout: float,
    env: Mapping[str, str] = ENVIRONMENT,
    cwd: str = "/",
    enter: Callable[[], None] | None = None,
    on_stderr: Callable[[bytearray], None] | None = None,
    spawn: Callable[..., subprocess.Popen[bytes]] = subprocess.Popen,
    on_output: OutputListener | None = None,
) -> Finished:
    """Run `argv` in a process group of its own, which is killed at the deadline.

    A failure is reported in the result, and not raised. `enter` runs in the child before the
    program starts. `on_stderr` is called with all of stderr so far, whenever that grows, and
    `on_output` likewise with stdout and stderr.
    """
    result = Finished(list(argv))
    began = time.monotonic()
    try:
        child = spawn(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            cwd=cwd,
            start_new_session=True,
            preexec_fn=enter,
        )
    except (OSError, subprocess.SubprocessError) as error:
        result.aborted = f"could not start ({error})"
        return result
    with child:
        try:
            _drain(child, result, began, timeout, on_stderr, on_output)
            if not result.aborted:
                result.status = _wait(child, began + timeout)
        except subprocess.TimeoutExpired:
            result.aborted = f"no end within the deadline of {timeout:.0f} s"
        finally:
            result.seconds = time.monotonic() - began
            if result.status is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
    return result


def _wait(child: subprocess.Popen[bytes], deadline: float) -> int:
    """Return the child's exit status as soon as it has one, or raise TimeoutExpired.

    With a timeout, `Popen.wait` sleeps for ever longer times, which would add to a timed command.
    It is the fallback before Python 3.9 and Linux 5.3.
    """
    pidfd_open = getattr(os, "pidfd_open", None)
    if pidfd_open and child.poll() is None:
        with contextlib.suppress(OSError), open(pidfd_open(child.pid), "rb", 0) as ended:
            waiting = select.poll()
            waiting.register(ended, select.POLLIN)
            waiting.poll(1000 * min(max(deadline - time.monotonic(), 0), 1))
    return child.wait(max(deadline - time.monotonic(), 0))


def _drain(
    child: subprocess.Popen[bytes],
    result: Finished,
    began: float,
    timeout: float,
    on_stderr: Callable[[bytearray], None] | None,
    on_output: OutputListener | None,
) -> None:
    """Read the child's output into `result` until it ends, times out or writes too much."""
    assert child.stdout
    assert child.stderr
    out, err = bytearray(), bytearray()
    with selectors.PollSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ, out)
        selector.register(child.stderr, selectors.EVENT_READ, err)
        while selector.get_map() and time.monotonic() < began + timeout:
            ready = selector.select(min(1.0, began + timeout - time.monotonic()))
            # Something that the program left behind may hold the pipes open.
            if not ready and child.poll() is not None and not selector.select(0):
                break
            # stdout comes first, so that a slow listener to stderr does not delay `first_output`.
            for key, _ in sorted(ready, key=lambda event: event[0].data is err):
                chunk = os.read(key.fd, 1 << 16)
                key.data.extend(chunk)
                if not chunk:
                    selector.unregister(key.fileobj)
                elif key.data is out and result.first_output is None:
                    result.first_output = time.monotonic() - began
                elif key.data is err and on_stderr:
                    on_stderr(err)
            if ready and on_output:
                on_output(out, err)
            if len(out) + len(err) > OUTPUT_LIMIT:
                result.aborted = f"more than {OUTPUT_LIMIT >> 20} MiB of output"
                break
    result.stdout, result.stderr = bytes(out), bytes(err)


def output(
    argv: Sequence[str], timeout: float = 60, env: Mapping[str, str] = ENVIRONMENT, cwd: str = "/"
) -> str:
    """Run a program and return its stdout. Raises Refusal if it fails."""
    result = run(argv, timeout, env, cwd)
    if result.status != 0:
        raise Refusal(f"`{shlex.join(argv)}` failed: {result.complaint()}")
    return result.text
