"""`testbed replay`: a shell script that repeats one sample of a run on a provisioned host.

A run may be a stranger's, so the script runs none of the commands that the run has stored. It
passes a description of the sample to `testbed-run`, which builds the commands anew.
"""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from testbed.host.by_hand.request import case_of
from testbed.host.common.errors import Refusal
from testbed.host.common.names import CONTROL
from testbed.host.model import (
    FittedCase,
    Guest,
    Hardware,
    RawFile,
    StackRecord,
    Storage,
    host_storage_of,
)
from testbed.host.model.by_hand import ReplayRequest, ReplayStack, ReplayStorage
from testbed.planning import cases, guests, placement
from testbed.results import reading
from testbed.results.reading import Results
from testbed.results.samples import Sample

from .words import printable

_STACK = re.compile(r"\w[\w./+-]*", re.ASCII)
_MOST_COMMANDS = 12
# The deadline of a sample whose case the run does not describe, in seconds.
_TIMEOUT = 1800
_NEEDS_COMMAND = """\
if ! command -v testbed-run >/dev/null; then
    echo 'testbed-run is missing; run this on a host that playbooks/provision.yml has set up' >&2
    exit 125
fi"""


def _numbered(results: Results) -> dict[tuple[str, int], Sample]:
    """The samples that were taken, by their host and the number of their raw file."""
    found = {}
    for sample in (*results.samples, *results.warmup, *results.profiles):
        stem = Path(sample.raw or "").stem
        if re.fullmatch(r"[0-9]{1,9}", stem):
            found[sample.case.host, int(stem)] = sample
    return dict(sorted(found.items()))


def _load(run: Path) -> Results:
    if not run.is_dir():
        raise Refusal(f"{run} is not a folder; give a run folder, such as results/latest")
    return reading.load(run)


def listing(run: Path) -> str:
    """One line for each sample of a run, starting with the name that `script` takes."""
    results = _load(run)
    samples = _numbered(results)
    several = len({host for host, _ in samples}) > 1
    rows = [("SAMPLE", "STACK", "STATUS", "CASE")]
    for (host, number), sample in samples.items():
        name = f"{host}/{number}" if several else str(number)
        rows.append((name, sample.stack, sample.status, sample.case.label))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(printable("  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)


def _find(results: Results, name: str) -> tuple[int, Sample]:
    """The sample that NUMBER, HOST/NUMBER or the path of a raw file names, and its number."""
    path = Path(name)
    folder = path.parent.parent if path.parent.name == "raw" else path.parent
    found = [
        (number, sample)
        for (host, number), sample in _numbered(results).items()
        if path.stem.lstrip("0") == str(number) and folder.name in ("", host)
    ]
    if not found:
        command = shlex.join(["testbed", "replay", str(results.folder)])
        raise Refusal(f"the run has no sample {name!r}; `{command}` lists its samples")
    if len(found) > 1:
        choices = ", ".join(f"{sample.case.host}/{number}" for number, sample in found)
        raise Refusal(printable(f"several hosts have a sample {name}; give one of {choices}"))
    return found[0]


def _storage(results: Results, sample: Sample) -> Storage | None:
    name = sample.case.fields["storage"]
    return results.hosts[sample.case.host]["storage"].get(name) if name else None


def _place(storage: Storage | None) -> ReplayStorage | None:
    if not storage:
        return None
    on_host = host_storage_of(storage)
    return {
        "kind": storage["kind"],
        "folder": on_host["folder"] if on_host else None,
        "fstype": on_host.get("fstype") if on_host else None,
    }


def _stack(record: StackRecord) -> ReplayStack:
    parts = {"engine": record.get("engine"), "runtime": record.get("runtime")}
    digests = {role: part["digest"] for role, part in parts.items() if part}
    return {"digests": digests, "flags": record["flags"]}


def _guest(case: FittedCase, hardware: Hardware) -> Guest:
    """The size that the planner gave the case's guests, which a run does not store."""
    offer = cases.offer_of(case, hardware, (case["image"],))
    return guests.for_case(case, offer, hardware)


def _request(results: Results, sample: Sample) -> ReplayRequest:
    """Describe a sample for `testbed-run`. Raises Refusal if that would refuse it."""
    fields = sample.case.fields
    host = results.hosts.get(fields["host"])
    if not host or sample.stack not in host["stacks"]:
        raise Refusal("the host.json of the sample is damaged; see `testbed verify`")
    planned = [case for case in results.suite.get("cases", ()) if sample.case.follows(case)]
    record = host["stacks"][sample.stack]
    request: ReplayRequest = {
        "workload": fields["workload"],
        "params": fields["params"],
        "storage": fields["storage"],
        "cache": fields["cache"],
        "resources": fields["resources"],
        "timeout": planned[0]["timeout"] if planned else _TIMEOUT,
        "own": results.own(fields["workload"]),
        "guest": None,
        "image": fields["image"],
        "place": _place(_storage(results, sample)),
        "stack": _stack(record),
    }
    if planned and "program" in planned[0]:
        request["program"] = planned[0]["program"]
    try:
        case = case_of(request)
    except Refusal as error:
        raise Refusal(printable(str(error))) from error
    try:
        placed = placement.for_case(case, host.get("placement", {}), host["hardware"]).placement
    except ValueError as error:
        raise Refusal("the placement in the sample's host.json is damaged") from error
    if placed and "unplaced" not in record:
        request["placement"] = placed
    if "guest" in record:
        request["guest"] = _guest(case, placement.narrowed(host["hardware"], placed))
    return request


def _outcome(sample: Sample) -> Iterator[str]:
    if sample.status != "ok":
        yield f"It was {sample.status}: {sample.reason}"
    elif sample.values and sample.block >= 0:
        yield "It measured:"
        for name, value in sample.values.items():
            yield f"  {name}: {value:.6g} {sample.case.kinds[name][0]}"


def _commands(raw: RawFile) -> Iterator[str]:
    """The stored commands, for reading. The wrapper's script is left out."""
    yield "It ran these commands, which testbed-run builds anew:"
    for command in raw["commands"][:_MOST_COMMANDS]:
        words = ["WRAPPER" if "@testbed " in word else word for word in command["argv"]]
        yield f"  {shlex.join(words)}"
    if len(raw["commands"]) > _MOST_COMMANDS:
        yield f"  and {len(raw['commands']) - _MOST_COMMANDS} more"


def _comments(results: Results, number: int, sample: Sample, raw: RawFile) -> Iterator[str]:
    run = results.run["run"] if results.run else "a run"
    yield f"Repeats sample {number} of {run} on {sample.case.host}:"
    yield f"  {sample.case.label}, under {sample.stack}"
    yield "Run it as root on a host that is provisioned for the run's suite."
    tuning = results.hosts[sample.case.host].get("tuning")
    if tuning:
        yield f"It does not apply the run's tuning ({', '.join(tuning)})."
    storage = _storage(results, sample)
    on_host = host_storage_of(storage) if storage else None
    if on_host and (on_host.get("trim") or on_host.get("precondition")):
        yield "It does not trim or precondition the disk as the run did, so writes may differ."
    if any(sample is profile for profile in results.profiles):
        yield "The sample was a profile. It is repeated without perf."
    yield ""
    yield from _outcome(sample)
    yield from _commands(raw)


def script(run: Path, name: str) -> str:
    """The script for the sample with this name. Raises Refusal if it cannot be repeated."""
    results = _load(run)
    number, sample = _find(results, name)
    stack = sample.stack.removesuffix(CONTROL)
    if not _STACK.fullmatch(stack):
        raise Refusal(f"the sample cannot be repeated: {stack!r} is not the name of a stack")
    raw = reading.read_raw(results.raw(sample, ".json"))
    given = json.dumps(_request(results, sample), indent=2)
    comments = [f"# {printable(line)}".rstrip() for line in _comments(results, number, sample, raw)]
    command = f"exec testbed-run {shlex.quote(stack)} --sample {shlex.quote(given)}"
    return "\n".join(["#!/bin/sh", *comments, "", _NEEDS_COMMAND, command])
