"""Containers driven through a Docker-style command line."""

from __future__ import annotations

import json
import time
from abc import abstractmethod
from pathlib import Path
from typing import Any, Callable, ClassVar, Mapping, Sequence

from .. import inside, layout, process, procfs, units
from ..errors import InvalidResult, Refusal, SampleFailed
from ..files import read_text
from ..process import Finished
from ..procfs import Process
from ..transcript import Transcript
from .base import Sandbox, Spec, ulimits

STOP_TIMEOUT = 10


class Container(Sandbox):
    # The process that stays beside a container for as long as it lives.
    supervisor: ClassVar[str]
    data_root_format: ClassVar[str]

    def __init__(self, spec: Spec, transcript: Transcript) -> None:
        super().__init__(spec, transcript)
        self._id_file = layout.STATE / f"{self.name}.id"
        self._id = ""
        self._exited = False
        self._removed = False

    @abstractmethod
    def _cli(self) -> list[str]:
        """The engine's command with its global options."""

    @abstractmethod
    def _runtime_options(self) -> list[str]:
        """The options of `create` and `run` that select the runtime."""

    @abstractmethod
    def _uses_runtime(self, details: Mapping[str, Any]) -> bool:
        """Whether the engine's record of the container names the intended runtime."""

    @abstractmethod
    def runtime_binary(self) -> Path:
        """The program that the supervisor of the running container calls."""

    def _options(self, log_driver: str) -> list[str]:
        spec = self.spec
        options = [
            *self._runtime_options(),
            f"--name={self.name}",
            f"--cidfile={self._id_file}",
            f"--label={layout.SANDBOX_LABEL}",
            f"--log-driver={log_driver}",
            "--pull=never",
            "--network=none",
            *(f"--env={key}={value}" for key, value in layout.ENVIRONMENT.items()),
            *(f"--ulimit={key}={value}:{value}" for key, value in ulimits().items()),
        ]
        if "cpus" in spec.resources:
            options.append(f"--cpus={spec.resources['cpus']}")
        if "cpuset" in spec.resources:
            options.append(f"--cpuset-cpus={spec.resources['cpuset']}")
        if "memory" in spec.resources:
            limit = units.size_bytes(spec.resources["memory"])
            options += [f"--memory={limit}", f"--memory-swap={limit}"]
        if spec.bind:
            options.append(f"--volume={spec.bind}:{layout.DATA_MOUNT}")
        if spec.tmpfs:
            options.append(f"--tmpfs={layout.DATA_MOUNT}:size={spec.tmpfs}")
        return [*options, layout.image_tag(spec.image)]

    def _step(self, verb: str, *args: str, **options: Any) -> Finished:
        step = f"{self.programs[0]} {verb}"
        return self.transcript.run(step, [*self._cli(), verb, *args], **options)

    def _run(self, argv: Sequence[str], on_stderr: Callable[[bytearray], None] | None) -> Finished:
        result = self._step("run", *self._options("none"), *argv, main=True, on_stderr=on_stderr)
        self._exited = True
        self._inspect()
        return result

    def _inspect(self) -> Mapping[str, Any]:
        details: Mapping[str, Any] = json.loads(self._step("inspect", self.name).text)[0]
        if not self._uses_runtime(details):
            raise InvalidResult(f"{self.programs[0]} did not use the runtime that was asked for")
        return details

    def create(self) -> float:
        """Create an idle container. This and the next steps return the seconds that they took."""
        return self._step("create", *self._options("json-file"), *inside.idle()).seconds

    def start(self) -> float:
        seconds = self._step("start", self.name).seconds
        while True:
            logs = self._step("logs", self.name)
            if b"ready" in logs.stdout:
                self.check_kernel(logs.stderr)
                return seconds
            if not self._inspect()["State"]["Running"]:
                raise SampleFailed(f"the container ended at once: {logs.stderr[-500:]!r}")
            time.sleep(0.1)

    def stop(self) -> float:
        seconds = self._step("stop", "-t", str(STOP_TIMEOUT), self.name).seconds
        self._exited = True
        status = self._inspect()["State"]["ExitCode"]
        if status != 0:
            raise InvalidResult(
                f"the container ended with status {status} and not on SIGTERM, so the "
                f"{seconds:.1f} s of its stop may be a timeout"
            )
        return seconds

    def remove(self) -> float:
        seconds = self._step("rm", self.name).seconds
        self._removed = True
        return seconds

    def _named_by(self, table: list[Process]) -> list[Process]:
        self._id = self._id or read_text(self._id_file) or ""
        return [entry for entry in table if self._id and self._id in entry.args]

    def supervisors(self) -> list[Process]:
        named = self._named_by(procfs.processes())
        return [entry for entry in named if entry.name.startswith(self.supervisor)]

    def processes(self) -> list[Process]:
        """The runtime's processes for this container, and all under them or its supervisor."""
        table = procfs.processes()
        named = self._named_by(table)
        runtime = [entry for entry in named if entry.link("exe") == self.spec.stack["binary"]]
        above = [entry for entry in named if entry.name.startswith(self.supervisor)]
        return list({*runtime, *procfs.descendants(runtime + above, table)})

    def destroy(self) -> None:
        if not self._exited:
            # A hung sandbox ignores its engine, and the engine waits for it without end.
            procfs.kill_all(self.processes)
        if not self._removed:
            removal = process.run([*self._cli(), "rm", "--force", self.name], 60)
            self.transcript.commands.append(removal)
        if not self._exited:
            procfs.kill_all(lambda: self.processes() + self.supervisors())
        self._id_file.unlink(missing_ok=True)

    @classmethod
    def data_root(cls, client: Sequence[str]) -> str:
        """The folder that holds the containers' root filesystems."""
        return process.output([*client, "info", "--format", cls.data_root_format]).strip()

    @classmethod
    def has_image(cls, client: Sequence[str], digest: str) -> bool:
        """An engine names a layer by the digest of its bytes, which is how we name the image."""
        argv = [*client, "image", "inspect", layout.image_tag(digest)]
        result = process.run(argv, 60)
        return result.status == 0 and json.loads(result.text)[0]["RootFS"]["Layers"] == [digest]

    @classmethod
    def load_image(cls, client: Sequence[str], digest: str) -> None:
        archive = str(layout.image_archive(digest))
        process.output([*client, "import", archive, layout.image_tag(digest)], 1800)
        if not cls.has_image(client, digest):
            raise Refusal(f"{cls.programs[0]} changed {archive} on import; check its storage")

    @classmethod
    def sweep(cls, client: Sequence[str]) -> None:
        listing = ["ps", "--all", "--quiet", f"--filter=label={layout.SANDBOX_LABEL}"]
        for container in process.output([*client, *listing]).split():
            process.output([*client, "rm", "--force", container])
