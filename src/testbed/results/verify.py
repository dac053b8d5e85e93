"""`testbed verify`: checking each file's digest, and each result against the raw output."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from testbed.host import workloads
from testbed.host.common.errors import InvalidResult, Refusal
from testbed.host.model import Metrics, RawFile
from testbed.host.workloads.base import DefinedCase
from testbed.host.workloads.output import Output
from testbed.store import digests, schema
from testbed.store.schema import Damage

from . import reading
from .reading import Results
from .records import Summary
from .samples import Sample, kept
from .summary import METHOD, Analysis, flaws

# The keys of the summary that are derived again and compared, text and all.
_CHECKED = (
    "counts",
    "areas",
    "cells",
    "comparisons",
    "profiles",
    "claims",
    "statements",
    "conclusions",
    "figures",
    "deviations",
)
# The summaries of earlier releases lack these.
_CHECKED_IF_STORED = ("broken", "cannot_run")


def check(folder: Path, whole: bool = True) -> tuple[list[str], str]:
    """Verify a run folder. Return the problems, and a sentence that says what was checked.

    With `whole`, a host that did not finish is a problem too.
    """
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
    stored: Summary | None = None
    with results.noting_damage():
        stored = reading.read_summary(folder)
    method = stored.get("method", 1) if stored else METHOD
    derived = Analysis(results, stored["baseline"] if stored else None, method).summary
    if stored:
        for key in (*_CHECKED, *(key for key in _CHECKED_IF_STORED if key in stored)):
            for difference in _differences(stored.get(key), derived.get(key), key):
                problems.append(f"{folder / 'summary.json'}: {difference}")
    checked = f"{len(listed)} files have their digests, and {len(measured)} samples and the summary"
    missing = flaws(derived) if whole else derived["damage"]
    checked += " follow from the raw output"
    if method != METHOD:
        checked += (
            ". The summary was made with earlier statistics, which overlooked failed samples and "
            "rounding; `testbed summarize` gives today's verdicts"
        )
    return [*missing, *problems], checked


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


def _output(results: Results, sample: Sample, raw: RawFile) -> Output:
    for command in raw["commands"]:
        if command["main"]:
            streams = (schema.contents(results.raw(sample, s)) for s in (".stdout", ".stderr"))
            return Output(next(streams), next(streams), command["seconds"], raw["readings"])
    return Output(b"", b"", 0, raw["readings"])


def _sample(results: Results, sample: Sample) -> Iterator[str]:
    """Parse a sample's raw output again, and yield each way in which the sample differs."""
    where, path = f"{sample.file}:{sample.line}", results.raw(sample, ".json")
    raw, own = reading.read_raw(path), results.own(sample.case.fields["workload"])
    stored = {
        "stack": sample.stack,
        "block": sample.block,
        "status": sample.status,
        "evidence": sample.evidence,
        "incidental": sample.incidental or None,
        **sample.case.fields,
        "flags": [*sample.flags],
        "metrics": sample.values,
    }
    metrics: Metrics = {}
    try:
        if raw["sample"]["status"] == "ok":
            fields = sample.case.fields
            case: DefinedCase = {
                "workload": fields["workload"],
                "params": fields["params"],
                "storage": fields["storage"],
                "cache": fields["cache"],
                "resources": fields["resources"],
            }
            if own:
                case["own"] = own
            metrics = workloads.metrics(case, _output(results, sample, raw))
        derived = {**raw["sample"], "evidence": kept(raw["sample"])}
    except (InvalidResult, LookupError, TypeError, ValueError, AttributeError) as error:
        raise Damage(f"{where}: its raw output, {path}, gives no result ({error})") from error
    derived["metrics"] = {name: metric["value"] for name, metric in metrics.items()}
    for key, value in stored.items():
        for difference in _differences(value, derived.get(key), key):
            yield f"{where}: {difference} from {path}"
    for name, metric in metrics.items():
        kind = (metric["unit"], metric["better"])
        if sample.case.kinds.get(name, kind) != kind:
            yield f"{where}: {name} is in {kind[0]}, and {kind[1]} is better"


def _differences(stored: object, derived: object, path: str) -> Iterator[str]:
    """Yield each difference between two JSON values.

    Floats only have to be close, since mathematical libraries differ in their last digits.
    """
    if isinstance(stored, dict) and isinstance(derived, dict):
        for key in {**stored, **derived}:
            yield from _differences(stored.get(key), derived.get(key), f"{path}.{key}")
    elif isinstance(stored, list) and isinstance(derived, list):
        if len(stored) != len(derived):
            yield f"{path} has {len(stored)} entries, but {len(derived)} are derived"
        else:
            for index, pair in enumerate(zip(stored, derived, strict=True)):
                yield from _differences(*pair, f"{path}[{index}]")
    elif stored != derived and not _close(stored, derived):
        yield f"{path} is {stored!r:.60}, but {derived!r:.60} is derived"


def _close(stored: object, derived: object) -> bool:
    if isinstance(stored, float) and isinstance(derived, float):
        return math.isclose(stored, derived, rel_tol=1e-9)
    return False
