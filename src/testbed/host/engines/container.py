"""Containers: what they have in common, whichever engine and runtime start them."""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from abc import abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Mapping, Sequence

from ..common.errors import InvalidResult, SampleFailed
from ..common.transcript import Transcript
from ..linux import namespaces, procfs
from ..linux.procfs import Process
from ..runtimes import gvisor, kata
from . import wrapper
from .base import Sandbox, Spec

STOP_TIMEOUT = 10
# The processes that stay beside a container for as long as it lives.
_SUPERVISORS = ("conmon", "containerd-shim")


class Container(Sandbox):
    def __init__(self, spec: Spec, transcript: Transcript) -> None:
        super().__init__(spec, transcript)
        self._exited = False
        self._removed = False
        self._loopback: BinaryIO | None = None
        self.kata: kata.Kata | None = None
        # The limits that the engine is to set. A Kata guest has its size from its configuration.
        self._limits: Mapping[str, Any] = spec.resources
        if spec.stack["interface"] == "kata":
            self.kata = kata.Kata(spec.stack, spec.resources)
            self._limits = {key: value for key, value in spec.resources.items() if key == "cpuset"}

    def __enter__(self) -> Container:
        if self.kata:
            self.kata.configure()
            if self.kata.lacks_template():
                self._make_template()
            if self.spec.bind and self.spec.disk:
                self.kata.pass_disk(self.spec.bind, self.spec.disk)
        return self

    def _make_template(self) -> None:
        """Kata makes it for the first sandbox, whose time is therefore no sample."""
        first = type(self)(replace(self.spec, bind=None, disk=None), self.transcript)
        try:
            first.run(wrapper.greeting())
        finally:
            first.destroy()
        if self.kata and self.kata.lacks_template():
            raise SampleFailed("Kata could not make its template; see `journalctl -t kata`")

    def _loopback_namespace(self) -> Path | None:
        """The network namespace to join, for a runtime that cannot be left to make its own.

        runc and crun bring up the loopback of a new namespace. runsc takes it as it finds it.
        """
        if not gvisor.is_gvisor(self.spec.stack):
            return None
        self._loopback = self._loopback or namespaces.loopback_only()
        return Path(f"/proc/{os.getpid()}/fd/{self._loopback.fileno()}")

    @abstractmethod
    def _create(self, argv: Sequence[str]) -> float: ...

    @abstractmethod
    def _start(self) -> float: ...

    @abstractmethod
    def _logs(self) -> tuple[bytes, bytes]:
        """The created container's stdout and stderr so far."""

    @abstractmethod
    def _running(self) -> bool: ...

    @abstractmethod
    def _stop(self) -> tuple[float, int]:
        """The seconds, and the container's exit status."""

    @abstractmethod
    def _remove(self) -> float: ...

    @abstractmethod
    def _force_removal(self) -> bool:
        """Whether the engine is rid of the container."""

    @abstractmethod
    def _ids(self) -> Sequence[str]:
        """What the container is called on the command lines of its processes."""

    def create(self) -> float:
        """Create an idle container. This and the next steps return the seconds that they took."""
        return self._create(wrapper.idle())

    def launch(self, argv: Sequence[str]) -> None:
        self.set_off(argv)
        self.confirm()

    def set_off(self, argv: Sequence[str]) -> None:
        self._create(argv)
        self._start()

    def running(self) -> bool:
        """A pod's processes outlive its container."""
        return self._running()

    def said(self) -> str:
        return wrapper.last_words(b"".join(self._logs()))

    def start(self) -> float:
        seconds = self._start()
        self.confirm()
        return seconds

    def confirm(self) -> None:
        while True:
            stdout, stderr = self._logs()
            if b"ready" in stdout and wrapper.reported(stderr):
                self.check_report(stderr)
                return
            if not self._running():
                raise SampleFailed(f"the container ended at once: {stderr[-500:]!r}")
            time.sleep(0.1)

    def stop(self) -> float:
        seconds, status = self._stop()
        self._exited = True
        if status != 0:
            raise InvalidResult(
                f"the container ended with status {status} and not on SIGTERM, so the "
                f"{seconds:.1f} s of its stop may be a timeout"
            )
        return seconds

    def remove(self) -> float:
        seconds = self._remove()
        self._removed = True
        return seconds

    def _named(self, table: list[Process]) -> list[Process]:
        ids = {*self._ids()}
        return [entry for entry in table if ids & {*entry.args}]

    def _is_runtime(self, entry: Process) -> bool:
        return bool(entry.link("exe") == self.spec.stack["binary"])

    def _supervises(self, entry: Process) -> bool:
        is_shim = self.spec.stack["interface"] != "oci" and self._is_runtime(entry)
        return is_shim or entry.name.startswith(_SUPERVISORS)

    def supervisors(self) -> list[Process]:
        return list(filter(self._supervises, self._named(procfs.processes())))

    def processes(self) -> list[Process]:
        """The runtime's processes for this container, and all under them or its supervisor."""
        table = procfs.processes()
        named = self._named(table)
        above = list(filter(self._supervises, named))
        runtime = [entry for entry in named if self._is_runtime(entry) and entry not in above]
        runtime += gvisor.gofers(table, self._ids())
        # A guest outlives a shim that has crashed.
        guests = (entry for entry in table if entry.name.startswith(kata.PROCESSES))
        runtime += [e for e in guests if any(f"/{i}/" in " ".join(e.args) for i in self._ids())]
        return list({*runtime, *procfs.descendants(runtime + above, table)})

    def runtime_binary(self) -> Path:
        """The running container's shim, or the program that its supervisor calls."""
        for entry in self.supervisors():
            if self.spec.stack["interface"] != "oci":
                return Path(entry.link("exe"))
            if entry.name == "conmon" and "-r" in entry.args:
                return _behind_wrapper(Path(entry.args[entry.args.index("-r") + 1]))
            options = json.loads(entry.read("cwd/options.json") or "{}") or {}
            path = re.search(r"(?:^|\0)PATH=([^\0]*)", entry.read("environ"))
            program = shutil.which(
                options.get("binary_name") or "runc", path=path[1] if path else ""
            )
            if program:
                return _behind_wrapper(Path(program))
        raise InvalidResult("no supervisor tells which runtime started the container")

    def shims(self) -> list[Path]:
        """The runtime's programs that have to supervise the container, beside the runtime."""
        return []

    def destroy(self) -> None:
        if not self._exited:
            # A hung sandbox ignores its engine, and the engine waits for it without end.
            if self.kata:
                # A clone is known only as the shim's child, so both go at once.
                procfs.kill_all(lambda: self.processes() + self.supervisors())
            procfs.kill_all(self.processes)
        removed = self._removed or self._force_removal()
        if not self._exited or not removed:
            procfs.kill_all(lambda: self.processes() + self.supervisors())
        if not removed:
            self._force_removal()
        if self.kata:
            self.kata.release()
        if self._loopback:
            self._loopback.close()


def _behind_wrapper(program: Path) -> Path:
    """For a runtime with flags, the supervisor is given a two-line script."""
    with program.open("rb") as stream:
        script = re.match(rb"#!/bin/sh\n(?:exec )?'?(/[^\s']+)", stream.read(4096))
    return Path(script[1].decode()) if script else program
