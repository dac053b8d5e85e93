"""A host's results, on disk as soon as they exist."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Iterable, Iterator, Mapping

from ..common import files
from ..common.paths import FORMAT
from ..common.transcript import Transcript
from ..model import HostRecord, RawCommand, RawFile, Sample, SampleHeader

SAMPLES, WARMUP, PROFILES = "samples.jsonl", "warmup.jsonl", "profiles.jsonl"
_RESERVE = 8 << 20


def _line(record: Sample) -> bytes:
    return (json.dumps(record, allow_nan=False) + "\n").encode()


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._reserve = folder.with_name("reserve")

    def open(self) -> None:
        (self._folder / "raw").mkdir(parents=True, exist_ok=True)
        (self._folder / SAMPLES).touch()
        self.mend()
        files.sync(self._folder)

    def reserve(self) -> None:
        """Hold room, so that a run can still be closed and fetched when the disk is full."""
        with self._reserve.open("wb") as stream:
            os.posix_fallocate(stream.fileno(), 0, _RESERVE)

    def release(self) -> None:
        self._reserve.unlink(missing_ok=True)

    def mend(self) -> None:
        """Cut off a last line that a crash or a full disk left unfinished."""
        for path in self._folder.glob("*.jsonl"):
            with path.open("r+b") as stream:
                stream.truncate(sum(len(line) for line in stream if line.endswith(b"\n")))

    def read_host(self) -> HostRecord | None:
        record: HostRecord | None = json.loads(
            files.read_text(self._folder / "host.json") or "null"
        )
        return record

    def lines(self, name: str) -> Iterator[Sample]:
        if (self._folder / name).exists():
            with (self._folder / name).open("rb") as stream:
                yield from (json.loads(line) for line in stream if line.endswith(b"\n"))

    def rewrite(self, name: str, records: Iterable[Sample]) -> None:
        files.replace(self._folder / name, b"".join(map(_line, records)))

    def last_number(self) -> int:
        """That of the last sample's raw files."""
        return max((int(path.stem) for path in self._folder.glob("raw/[0-9]*")), default=0)

    def host(self, record: HostRecord) -> None:
        files.write_json(self._folder / "host.json", record)

    def raw(self, name: str, transcript: Transcript, sample: SampleHeader | None = None) -> str:
        """Keep every command. The main one's output gets files of its own, byte for byte."""
        commands = []
        for command in transcript.commands:
            entry: RawCommand = {
                "argv": command.argv,
                "status": command.status,
                "aborted": command.aborted,
                "seconds": command.seconds,
                "first_output": command.first_output,
                "main": command is transcript.main,
            }
            if command is transcript.main:
                for stream, data in (("stdout", command.stdout), ("stderr", command.stderr)):
                    write = files.write_synced if data else Path.write_bytes
                    write(self._folder / f"raw/{name}.{stream}", data)
            else:
                entry["stdout"] = command.stdout.decode(errors="replace")
                entry["stderr"] = command.stderr.decode(errors="replace")
            commands.append(entry)
        path = f"raw/{name}.json"
        record: RawFile = {"format": FORMAT, "commands": commands, "readings": transcript.readings}
        if sample is not None:
            record["sample"] = sample
        # In place: nothing names these files until they are on disk.
        files.write_synced(self._folder / path, files.to_json(record).encode())
        files.sync(self._folder / "raw")
        return path

    def profile(self, record: Sample, stacks: Mapping[str, int]) -> None:
        """Its folded stacks lie beside its raw file."""
        folded = "".join(f"{stack} {weight}\n" for stack, weight in sorted(stacks.items()))
        files.write_synced((self._folder / record["raw"]).with_suffix(".folded"), folded.encode())
        self._append(PROFILES, record)

    def sample(self, record: Sample) -> None:
        self._append(WARMUP if record["block"] < 0 else SAMPLES, record)

    def _append(self, name: str, record: Sample) -> None:
        files.write_synced(self._folder / name, _line(record), "ab")
