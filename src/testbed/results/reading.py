"""Reading a run folder, or a lone file of samples."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from testbed.host.errors import Refusal

from . import schema

Sample = dict[str, Any]
# What makes two samples measurements of the same thing, apart from their stack.
CASE_KEYS = ("host", "workload", "params", "storage", "cache", "resources")


@dataclass
class Results:
    samples: list[Sample] = field(default_factory=list)
    warmup: list[Sample] = field(default_factory=list)
    # Each with the path of its folded stacks.
    profiles: list[tuple[Sample, Path]] = field(default_factory=list)
    run: dict[str, Any] | None = None
    hosts: dict[str, dict[str, Any]] = field(default_factory=dict)


def case_key(record: Mapping[str, Any]) -> str:
    return json.dumps([record[key] for key in CASE_KEYS], sort_keys=True)


def load(path: Path) -> Results:
    if not path.is_dir():
        return Results([sample for sample in _samples(path) if sample["block"] >= 0])
    if not (path / "run.json").exists():
        raise Refusal(f"{path} has no run.json; give a run folder, such as results/latest")
    results = Results(run=schema.read(path / "run.json", "run"))
    for folder in sorted(path.glob("hosts/[!.]*/")):
        # A runner that was killed at once leaves none; the summary then lists the host.
        if (folder / "host.json").exists():
            results.hosts[folder.name] = host = schema.read(folder / "host.json", "host")
            torn = host["state"] != "finished"
            results.samples += _samples(folder / "samples.jsonl", folder.name, torn)
            if (folder / "warmup.jsonl").exists():
                results.warmup += _samples(folder / "warmup.jsonl", folder.name, torn)
            if (folder / "profiles.jsonl").exists():
                for record in _samples(folder / "profiles.jsonl", folder.name, torn):
                    folded = folder / "raw" / f"{Path(record.get('raw', '')).stem}.folded"
                    results.profiles.append((record, folded))
    return results


def _samples(path: Path, host: str | None = None, torn: bool = False) -> list[Sample]:
    """`torn`: the runner did not finish, so its last line may be cut off."""
    data = schema.contents(path)
    samples = []
    first_seen: dict[tuple[str, str, int], int] = {}
    for number, line in enumerate((data.rpartition(b"\n")[0] if torn else data).splitlines(), 1):
        if not line.strip():
            continue
        where = f"{path}:{number}"
        sample = {"cache": None, "resources": {}, **schema.parse(line, "sample", where)}
        if host not in (None, sample["host"]):
            raise Refusal(f"{where}: a sample of {sample['host']} lies in the folder of {host}")
        if sample["status"] == "ok":
            key = (case_key(sample), sample["stack"], sample["block"])
            if first_seen.setdefault(key, number) != number:
                raise Refusal(
                    f"{where}: the same cell and block as line {first_seen[key]}; "
                    "summarize one run at a time"
                )
        samples.append(sample)
    return samples
