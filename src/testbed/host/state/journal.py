"""The result files of one run on a host, written to disk as soon as each result exists."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Iterable, Iterator, Mapping

from ..common import files
from ..common.paths import FORMAT
from ..common.transcript import Transcript
from ..model import HostRecord, RawCommand, RawFile, Sample, SampleHeader
from . import seal

SAMPLES, WARMUP, PROFILES = "samples.jsonl", "warmup.jsonl", "profiles.jsonl"
_RESERVE = 8 << 20


def _line(record: Sample) -> bytes:
    return (json.dumps(record, allow_nan=False) + "\n").encode()


class Journal:
    """Reads and writes a run's results folder: host.json, the sample files and raw output."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._reserve = folder.with_name("reserve")

    def open(self) -> None:
        """Create the results folder, or prepare an existing one for more samples."""
        (self._folder / "raw").mkdir(parents=True, exist_ok=True)
        (self._folder / SAMPLES).touch()
        self.drop_partial_lines()
        files.sync(self._folder)

    def reserve(self) -> None:
        """Reserve disk space, so that the run can be closed and fetched on a full disk."""
        with self._reserve.open("wb") as stream:
            os.posix_fallocate(stream.fileno(), 0, _RESERVE)

    def release(self) -> None:
        """Free the space that `reserve` took."""
        self._reserve.unlink(missing_ok=True)

    def drop_partial_lines(self) -> None:
        """Remove any incomplete last line that a crash or a full disk left in a sample file."""
        for path in self._folder.glob("*.jsonl"):
            with path.open("r+b") as stream:
                stream.truncate(sum(len(line) for line in stream if line.endswith(b"\n")))

    def read_host(self) -> HostRecord | None:
        """Read host.json, or return None if it has not been written."""
        record: HostRecord | None = json.loads(
            files.read_text(self._folder / "host.json") or "null"
        )
        return record

    def lines(self, name: str) -> Iterator[Sample]:
        """Yield the complete records of one sample file."""
        if (self._folder / name).exists():
            with (self._folder / name).open("rb") as stream:
                yield from (json.loads(line) for line in stream if line.endswith(b"\n"))

    def rewrite(self, name: str, records: Iterable[Sample]) -> None:
        """Replace all records of one sample file atomically."""
        files.replace(self._folder / name, b"".join(map(_line, records)))

    def last_number(self) -> int:
        """Return the highest number among the samples' raw files, or 0."""
        return max((int(path.stem) for path in self._folder.glob("raw/[0-9]*")), default=0)

    def host(self, record: HostRecord) -> None:
        """Write host.json."""
        files.write_json(self._folder / "host.json", record)

    def close(self, record: HostRecord) -> None:
        """Write host.json for a run that has ended, with the seal of its samples."""
        record = record.copy()
        # A run with a damaged file must still be closed. Whoever reads that file reports it.
        with suppress(OSError, ValueError):
            names = (SAMPLES, WARMUP, PROFILES)
            record["seal"] = seal.of(line for name in names for line in self.lines(name))
        self.host(record)

    def raw(self, name: str, transcript: Transcript, sample: SampleHeader | None = None) -> str:
        """Save a transcript as raw/NAME.json, and return that path.

        The main command's stdout and stderr go to separate files, byte for byte.
        """
        commands = []
        contents: dict[str, bytes] = {}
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
                contents = {f"{name}.stdout": command.stdout, f"{name}.stderr": command.stderr}
            else:
                entry["stdout"] = command.stdout.decode(errors="replace")
                entry["stderr"] = command.stderr.decode(errors="replace")
            commands.append(entry)
        record: RawFile = {"format": FORMAT, "commands": commands, "readings": transcript.readings}
        if sample is not None:
            record["sample"] = sample
        contents[f"{name}.json"] = files.to_json(record).encode()
        # No atomic replace is needed: no sample refers to these files until they are on disk.
        files.write_all_synced(self._folder / "raw", contents)
        return f"raw/{name}.json"

    def profile(self, record: Sample, stacks: Mapping[str, int]) -> None:
        """Append a profile's record, and write its folded stacks beside its raw file."""
        folded = "".join(f"{stack} {weight}\n" for stack, weight in sorted(stacks.items()))
        files.write_synced((self._folder / record["raw"]).with_suffix(".folded"), folded.encode())
        self._append(PROFILES, record)

    def sample(self, record: Sample) -> None:
        """Append a sample's record. Warm-up samples have a negative block and their own file."""
        self._append(WARMUP if record["block"] < 0 else SAMPLES, record)

    def _append(self, name: str, record: Sample) -> None:
        files.write_synced(self._folder / name, _line(record), "ab")
