"""A program that runs in the background until the runner stops it."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from typing import Callable, Sequence

from .errors import SampleFailed
from .paths import ENVIRONMENT
from .process import OUTPUT_LIMIT, Finished
from .transcript import Transcript


class Background:
    """A background process, such as a server or perf, that belongs to one sample.

    Its output goes to a file in memory, so nothing has to read a pipe during the sample.
    """

    def __init__(
        self, argv: Sequence[str], transcript: Transcript, enter: Callable[[], None] | None = None
    ) -> None:
        self._transcript = transcript
        self._result = Finished(list(argv))
        self._began = time.monotonic()
        self._log = tempfile.TemporaryFile(dir="/run")  # noqa: SIM115
        self._child = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            env=ENVIRONMENT,
            cwd="/",
            start_new_session=True,
            preexec_fn=enter,
        )
        self.pid = self._child.pid
        transcript.commands.append(self._result)

    def output(self) -> bytes:
        """Return what the program has written so far, on stdout and stderr together."""
        return os.pread(self._log.fileno(), OUTPUT_LIMIT, 0)

    def wait_for(self, reached: Callable[[bytes], bool]) -> bytes:
        """Wait until `reached` accepts the program's output, and return that output."""
        while not reached(self.output()):
            if self._child.poll() is not None or not self._transcript.left():
                raise SampleFailed(
                    f"{self._result.argv[0]} did not start: {self.stop().complaint()}"
                )
            time.sleep(0.02)
        return self.output()

    def stop(self, graceful: bool = False) -> Finished:
        """Kill the program and return its result. `graceful` first lets it exit on SIGINT."""
        if self._log.closed:
            return self._result
        if graceful and self._child.poll() is None:
            self._child.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(300)
        self._result.status = self._child.poll()
        if self._result.status is None:
            self._result.aborted = "stopped by the testbed"
            os.killpg(self.pid, signal.SIGKILL)
            self._child.wait()
        self._result.stderr = self.output()
        self._result.seconds = time.monotonic() - self._began
        self._log.close()
        return self._result
