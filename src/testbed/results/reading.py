"""Reading a run folder, or a lone file of samples. What is damaged is named, and left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from testbed.host.common.errors import Refusal
from testbed.store import schema
from testbed.store.schema import Damage

from .samples import CASE_KEYS, Case, Sample, case_key

_ABSENT: Mapping[str, Any] = {"cache": None, "resources": {}, "image": None}
# Each metric with its unit, and the way that is better.
_Kinds = tuple[tuple[str, tuple[str, str]], ...]


@dataclass
class Results:
    folder: Path | None = None
    run: dict[str, Any] | None = None
    hosts: dict[str, dict[str, Any]] = field(default_factory=dict)
    samples: list[Sample] = field(default_factory=list)
    warmup: list[Sample] = field(default_factory=list)
    profiles: list[Sample] = field(default_factory=list)
    cases: dict[str, Case] = field(default_factory=dict)
    damage: list[str] = field(default_factory=list)

    @property
    def suite(self) -> Mapping[str, Any]:
        return self.run["suite"] if self.run else {}

    def own(self, workload: str) -> Mapping[str, Any] | None:
        """The definition of a workload of the suite's own."""
        cases = self.suite.get("cases", ())
        return next((case.get("own") for case in cases if case["workload"] == workload), None)

    def raw(self, sample: Sample, suffix: str) -> Path:
        """One of a sample's raw files, whatever path its line may name."""
        assert self.folder
        stem = Path(sample.raw or "none").stem
        return self.folder / "hosts" / sample.case.host / "raw" / f"{stem}{suffix}"

    @contextmanager
    def noting_damage(self) -> Iterator[None]:
        try:
            yield
        except Damage as error:
            self.damage.append(str(error))


def load(path: Path) -> Results:
    results = _folder(path) if path.is_dir() else _file(path)
    if results.damage and not results.samples and not results.run:
        raise Refusal(results.damage[0])
    return results


def _file(path: Path) -> Results:
    results = Results()
    results.samples = [sample for sample in _samples(results, path) if sample.block >= 0]
    return results


def _folder(path: Path) -> Results:
    if not (path / "run.json").exists() and not (path / "hosts").is_dir():
        raise Refusal(f"{path} has no run.json; give a run folder, such as results/latest")
    results = Results(path)
    with results.noting_damage():
        results.run = schema.read(path / "run.json", "run")
    for folder in sorted(path.glob("hosts/[!.]*/")):
        with results.noting_damage():
            results.hosts[folder.name] = schema.read(folder / "host.json", "host")
        results.samples += _samples(results, folder / "samples.jsonl", folder.name)
        for name, found in (("warmup", results.warmup), ("profiles", results.profiles)):
            if (folder / f"{name}.jsonl").exists():
                found.extend(_samples(results, folder / f"{name}.jsonl", folder.name))
    return results


def _lines(results: Results, path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        with path.open("rb") as stream:
            yield from ((number, line) for number, line in enumerate(stream, 1) if line.strip())
    except OSError as error:
        results.damage.append(f"{path}: cannot be read: {error.strerror}")


def _samples(results: Results, path: Path, host: str | None = None) -> list[Sample]:
    read, file = [], str(path)
    # Most samples have the same, which is held once.
    shared: dict[_Kinds, _Kinds] = {}
    first_seen: dict[tuple[Case, str, int], int] = {}
    for number, line in _lines(results, path):
        where = f"{file}:{number}"
        with results.noting_damage():
            record = {**_ABSENT, **schema.parse(line, "sample", where)}
            if host not in (None, record["host"]):
                raise Damage(f"{where}: a sample of {record['host']} lies in the folder of {host}")
            sample = Sample.of(record, _case(results, record), file, number)
            key = (sample.case, sample.stack, sample.block)
            if sample.status == "ok" and first_seen.setdefault(key, number) != number:
                twice = f"{where}: the same cell and block as line {first_seen[key]}"
                raise Damage(twice) if host else Refusal(f"{twice}; summarize one run at a time")
            # A warm-up sample becomes no number.
            counted = sample.values if sample.block >= 0 else ()
            metrics = record["metrics"]
            kinds = tuple(
                (name, (metrics[name]["unit"], metrics[name]["better"])) for name in counted
            )
            read.append((sample, shared.setdefault(kinds, kinds)))
    return _of_one_unit(results, read)


def _case(results: Results, record: Mapping[str, Any]) -> Case:
    key = case_key(record)
    if key not in results.cases:
        own = tuple((results.own(record["workload"]) or {}).get("metrics", ()))
        results.cases[key] = Case({name: record[name] for name in CASE_KEYS}, own=own)
    return results.cases[key]


def _of_one_unit(results: Results, read: Sequence[tuple[Sample, _Kinds]]) -> list[Sample]:
    """Give each case its metrics' units. In a run, a sample that is outvoted is damaged."""
    votes = Counter((sample.case, kinds) for sample, kinds in read)
    tally: Counter[tuple[Case, str, tuple[str, str]]] = Counter()
    for (case, kinds), count in votes.items():
        for name, kind in kinds:
            tally[case, name, kind] += count
            if tally[case, name, kind] > tally[case, name, case.kinds.setdefault(name, kind)]:
                case.kinds[name] = kind
    samples = []
    for sample, kinds in read:
        odd = [(name, kind) for name, kind in kinds if sample.case.kinds[name] != kind]
        for name, kind in odd[:1]:
            other = sample.case.kinds[name]
            message = f"{sample.file}:{sample.line}: {name} is {kind} here, and elsewhere {other}"
            if not results.folder:
                raise Refusal(f"{message}; bring the samples to one unit")
            results.damage.append(f"{message}; restore it")
        samples += [] if odd else [sample]
    return samples


def governor_in_force(host: Mapping[str, Any]) -> str | None:
    """The CPU governor during a run. Earlier releases recorded it as it was before tuning."""
    tuned = host.get("tuning", {}).get("governor", {})
    governor: str | None = (
        tuned["wanted"] if tuned.get("steps") else host["hardware"].get("governor")
    )
    return governor
