"""`testbed verify`: every file against its digest, and every figure against the raw output."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from testbed.host import workloads
from testbed.host.common.errors import InvalidResult, Refusal
from testbed.host.workloads.output import Output
from testbed.store import digests, schema
from testbed.store.schema import Damage

from . import reading
from .reading import Results
from .samples import Sample, kept
from .summary import Analysis, flaws

_FIGURES = ("counts", "areas", "cells", "comparisons", "profiles")
_OF_A_STUDY = ("claims", "figures", "deviations")
# The summaries of earlier releases lack these.
_GAPS = ("broken", "cannot_run")


def check(folder: Path, whole: bool = True) -> tuple[list[str], str]:
    """What is wrong, and in one line what was checked. `whole`: an unfinished host is wrong too."""
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a run folder; give one such as results/latest")
    results = reading.load(folder)
    problems: list[str] = []
    listed: dict[str, str] = {}
    with results.noting_damage():
        listed = digests.read(folder)
        problems += _files(folder, listed)
    measured = [sample for sample in results.samples if sample.status != "skipped"]
    for sample in measured:
        with results.noting_damage():
            problems += _sample(results, sample)
    stored: dict[str, Any] = {}
    with results.noting_damage():
        stored = schema.read(folder / "summary.json", "summary")
    derived = Analysis(results, stored.get("baseline")).summary
    gaps = [key for key in _GAPS if key in stored]
    for key in (*_FIGURES, *_OF_A_STUDY, *gaps) if stored else ():
        for place in _differences(stored.get(key), derived.get(key), key):
            problems.append(f"{folder / 'summary.json'}: {place}")
    checked = f"{len(listed)} files have their digests, and {len(measured)} samples and the summary"
    missing = flaws(derived) if whole else derived["damage"]
    return [*missing, *problems], f"{checked} follow from the raw output"


def _files(folder: Path, listed: Mapping[str, str]) -> Iterator[str]:
    for name, digest in listed.items():
        if not (folder / name).is_file():
            yield f"{folder / name}: is missing"
        elif digests.of(folder / name) != digest:
            yield f"{folder / name}: was changed, and no longer has its digest"
    tops = (folder / name for name in ("run.json", "summary.json", "report.html"))
    for path in filter(Path.is_file, (*tops, *folder.glob("hosts/[!.]*/**/[!.]*"))):
        if str(path.relative_to(folder)) not in listed:
            yield f"{path}: is not in {digests.FILE}"


def _output(results: Results, sample: Sample, raw: Mapping[str, Any]) -> Output:
    for command in raw["commands"]:
        if command["main"]:
            streams = (schema.contents(results.raw(sample, s)) for s in (".stdout", ".stderr"))
            return Output(next(streams), next(streams), command["seconds"], raw["readings"])
    return Output(b"", b"", 0, raw["readings"])


def _sample(results: Results, sample: Sample) -> Iterator[str]:
    where, path = f"{sample.file}:{sample.line}", results.raw(sample, ".json")
    raw, own = schema.read(path, "raw"), results.own(sample.case.fields["workload"])
    line = {key: getattr(sample, key) for key in ("stack", "block", "status", "evidence")}
    line.update(sample.case.fields, flags=[*sample.flags], metrics=sample.values)
    metrics = {}
    try:
        if raw["sample"]["status"] == "ok":
            case = {**sample.case.fields, **({"own": own} if own else {})}
            metrics = workloads.metrics(case, _output(results, sample, raw))
        derived = {**raw["sample"], "evidence": kept(raw["sample"])}
    except (InvalidResult, LookupError, TypeError, ValueError, AttributeError) as error:
        raise Damage(f"{where}: its raw output, {path}, gives no result ({error})") from error
    derived["metrics"] = {name: metric["value"] for name, metric in metrics.items()}
    for key in line:
        yield from (
            f"{where}: {d} from {path}" for d in _differences(line[key], derived.get(key), key)
        )
    for name, metric in metrics.items():
        kind = (metric["unit"], metric["better"])
        if sample.case.kinds.get(name, kind) != kind:
            yield f"{where}: {name} is in {kind[0]}, and {kind[1]} is better"


def _differences(stored: Any, derived: Any, place: str) -> Iterator[str]:
    """Mathematical libraries differ in their last digits."""
    if isinstance(stored, dict) and isinstance(derived, dict):
        for key in {**stored, **derived}:
            yield from _differences(stored.get(key), derived.get(key), f"{place}.{key}")
    elif isinstance(stored, list) and isinstance(derived, list):
        if len(stored) != len(derived):
            yield f"{place} has {len(stored)} entries, but {len(derived)} are derived"
        else:
            for index, pair in enumerate(zip(stored, derived, strict=True)):
                yield from _differences(*pair, f"{place}[{index}]")
    elif stored != derived:
        numbers = isinstance(stored, float) and isinstance(derived, float)
        if not (numbers and math.isclose(stored, derived, rel_tol=1e-9)):
            yield f"{place} is {stored!r:.60}, but {derived!r:.60} is derived"
