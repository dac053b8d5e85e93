"""CPU profiles and system call counts, recorded with perf on the host."""

from __future__ import annotations

import functools
import glob
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Collection, Iterable, Iterator, Literal, Sequence

from ..common import paths, process
from ..common.background import Background
from ..common.errors import InvalidResult, SampleFailed
from ..common.transcript import Transcript
from . import folding, namespaces

# The MiB of all CPUs' buffers together.
_BUFFERS = 512
# Samples per second over all CPUs, so that a large host does not fill its disk.
_SAMPLE_RATE = 2000


def _program() -> str:
    """Return the path of perf, avoiding Ubuntu's wrapper, which needs the kernel's own package."""
    found = sorted(glob.glob("/usr/lib/linux-tools*/**/perf", recursive=True))
    program = found[-1] if found else shutil.which("perf", path=paths.ENVIRONMENT["PATH"])
    if not program:
        raise SampleFailed("the host has no perf; run playbooks/provision.yml")
    return program


def _with_tracepoints() -> None:
    if not os.path.exists("/sys/kernel/tracing/events"):
        namespaces.mount("tracefs", "/sys/kernel/tracing", "tracefs")


class Recording:
    """A `perf record` that runs from entering the `with` block until `lines` is called."""

    def __init__(self, options: Sequence[str], transcript: Transcript, trace: bool = False) -> None:
        self._options, self._transcript = options, transcript
        self._enter = namespaces.privately(_with_tracepoints) if trace else None

    def __enter__(self) -> Recording:
        paths.SCRATCH.mkdir(mode=0o700, exist_ok=True)
        self._data = Path(tempfile.mkdtemp(dir=paths.SCRATCH), "perf.data")
        argv = [_program(), "record", "--no-buildid", "--no-buildid-cache", "-o", str(self._data)]
        self._perf = Background([*argv, *self._options], self._transcript, self._enter)
        try:
            self._perf.wait_for(lambda _: self._data.exists() and self._data.stat().st_size > 0)
        except BaseException:
            self.__exit__()
            raise
        # It writes its header just before it turns the events on.
        time.sleep(0.5)
        return self

    def __exit__(self, *_: object) -> None:
        self._perf.stop()
        shutil.rmtree(self._data.parent)

    def lines(self, *options: str) -> Iterator[str]:
        """Stop recording, and stream the output of `perf script`, which may not fit in memory."""
        ended = self._perf.stop(graceful=True)
        if b"Captured and wrote" not in ended.stderr:
            raise SampleFailed(f"perf record: {ended.complaint()}")
        argv = [_program(), "script", "-i", str(self._data), "--show-lost-events", *options]
        with self._data.with_name("errors").open("w+") as errors:
            with subprocess.Popen(
                argv,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=paths.ENVIRONMENT,
                errors="replace",
            ) as script:
                assert script.stdout
                for line in script.stdout:
                    if "PERF_RECORD_LOST" in line:
                        raise InvalidResult("perf lost events, since the host was too busy")
                    yield line.rstrip("\n")
            if script.returncode:
                errors.seek(0)
                raise SampleFailed(f"perf script failed: {errors.read(700)}")


@functools.lru_cache(maxsize=None)
def event() -> Literal["cycles", "cpu-clock"]:
    """Choose the event to sample: `cycles` if the host has counters, otherwise `cpu-clock`.

    perf would fall back by itself, but silently, and the results have to name the event.
    """
    probe = process.run([_program(), "stat", "-x,", "-e", "cycles:H", "true"], 120)
    return "cycles" if re.search(rb"^[1-9]\d*,", probe.stderr, re.M) else "cpu-clock"


def sampling(name: str, transcript: Transcript) -> Recording:
    """Return a recording of call stacks on all CPUs, sampled on the event `name`."""
    # Odd, so as not to run in step with the kernel's tick.
    frequency = max(min(_SAMPLE_RATE // (os.cpu_count() or 1), 999), 49) | 1
    # Whether plain `cycles` include a guest's depends on perf's version.
    spelled = "cycles:H" if name == "cycles" else name
    options = ["--all-cpus", "-g", "-e", spelled, "-F", str(frequency), "-k", "CLOCK_MONOTONIC"]
    return Recording([*options, _ring(8)], transcript)


def stacks(recording: Recording, begin: float, end: float, pids: Collection[int]) -> Counter[str]:
    """Return a recording's folded stacks between two times of the monotonic clock.

    `pids` are the sandbox's processes. See `folding.fold`.
    """
    fields = ["-F", folding.FIELDS, "--no-inline", "--show-task-events"]
    return folding.fold(recording.lines(*fields, f"--time={begin:.6f},{end:.6f}"), pids)


def _ring(most: int) -> str:
    """Return the option for the size of perf's buffers: at most `most` MiB for each CPU.

    They are locked in memory, so the CPUs share a budget. The size must be a power of two.
    """
    share = max(_BUFFERS // (os.cpu_count() or 1), 1)
    return f"--mmap-pages={min(1 << share.bit_length() - 1, most)}M"


def tracing(pids: Iterable[int], transcript: Transcript) -> Recording:
    """Return a recording of the system calls of these processes, their threads and children."""
    options = ["-e", "raw_syscalls:sys_enter", "-p", ",".join(map(str, pids)), _ring(64)]
    return Recording(options, transcript, trace=True)


def calls(recording: Recording) -> Counter[tuple[int, int]]:
    """Count a recording's system calls by process id and call number."""
    found = (re.match(r" *(\d+) +NR (\d+) ", line) for line in recording.lines("-F", "pid,trace"))
    return Counter((int(match[1]), int(match[2])) for match in found if match)
