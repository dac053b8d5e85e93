"""A host's results, on disk as soon as they exist."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Mapping

from . import files
from .layout import FORMAT
from .transcript import Transcript


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        (folder / "raw").mkdir(parents=True)
        (folder / "samples.jsonl").touch()
        files.sync(folder)

    def host(self, record: Mapping[str, Any]) -> None:
        files.write_json(self._folder / "host.json", record)

    def raw(self, name: str, transcript: Transcript, **more: Any) -> str:
        """Keep every command. The main one's output gets files of its own, byte for byte."""
        commands = []
        for command in transcript.commands:
            entry = {
                "argv": command.argv,
                "status": command.status,
                "aborted": command.aborted,
                "seconds": command.seconds,
                "first_output": command.first_output,
                "main": command is transcript.main,
            }
            for stream, data in (("stdout", command.stdout), ("stderr", command.stderr)):
                if command is transcript.main:
                    files.write_synced(self._folder / f"raw/{name}.{stream}", data)
                else:
                    entry[stream] = data.decode(errors="replace")
            commands.append(entry)
        path = f"raw/{name}.json"
        record = {"format": FORMAT, "commands": commands, "readings": transcript.readings, **more}
        files.write_json(self._folder / path, record)
        return path

    def profile(self, record: Mapping[str, Any], stacks: Mapping[str, int]) -> None:
        """Its folded stacks lie beside its raw file."""
        folded = "".join(f"{stack} {weight}\n" for stack, weight in sorted(stacks.items()))
        files.write_synced((self._folder / record["raw"]).with_suffix(".folded"), folded.encode())
        self._append("profiles.jsonl", record)

    def sample(self, record: Mapping[str, Any]) -> None:
        self._append("warmup.jsonl" if record["block"] < 0 else "samples.jsonl", record)

    def _append(self, name: str, record: Mapping[str, Any]) -> None:
        line = json.dumps(record, allow_nan=False) + "\n"
        files.write_synced(self._folder / name, line.encode(), "ab")
