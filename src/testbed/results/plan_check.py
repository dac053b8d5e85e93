"""For `testbed verify`: checking that a host measured what the suite in run.json asks for."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from testbed.config import stand_ins
from testbed.host import model
from testbed.host.common.names import CONTROL, case_label
from testbed.host.model import HostRecord, Suite
from testbed.host.runner import schedule

from .reading import Results
from .samples import Case, Sample, case_key

# Without the image, which a skipped cell's line lacks if the host did not get it.
_IDENTITY = ("workload", "params", "storage", "cache", "resources")
_MOST_BLOCKS_NAMED = 8


@dataclass
class _HostCase:
    """A case as one host resolved it."""

    case: Case
    # By stack.
    samples: dict[str, list[Sample]] = field(default_factory=lambda: defaultdict(list))
    profiles: dict[str, list[Sample]] = field(default_factory=lambda: defaultdict(list))


def of_host(results: Results, name: str) -> Iterator[str]:
    """Yield each sample that the suite does not ask for, and each that a finished host lacks."""
    host = results.hosts.get(name)
    if not results.run or not host:
        return
    if "resumed_at" in host and host["state"] != "finished":
        # The runner may have refused to resume with another plan, whose stand-ins host.json has.
        return
    assert results.folder
    folder = results.folder / "hosts" / name
    suite = stand_ins.in_suite(results.run["suite"], stand_ins.of(host))
    cases = _host_cases(results, name)
    if name in suite.get("peers", ()) and not cases:
        # A load generator measures nothing.
        return
    # A line that cannot be read is reported already.
    is_intact = not any(message.startswith(f"{folder}/") for message in results.damage)
    is_whole = host["state"] == "finished" and is_intact
    by_workload = defaultdict(list)
    for index, written in enumerate(suite["cases"]):
        by_workload[written["workload"]].append(index)
    lacking = dict(enumerate(suite["cases"]))
    for each in cases:
        related = by_workload[each.case.fields["workload"]]
        followed = [index for index in related if each.case.follows(suite["cases"][index])]
        for index in followed:
            lacking.pop(index, None)
        origins = [suite["cases"][index] for index in followed]
        for problem in _of_case(suite, each, origins, is_whole):
            yield f"{folder}: {each.case.label}: {problem}"
    if is_whole:
        for written in lacking.values():
            yield f"{folder}: {case_label(written)}: run.json asks for it, but it has no line"
        yield from _warm_ups(host, (s for s in results.warmup if s.case.host == name))


def _host_cases(results: Results, name: str) -> list[_HostCase]:
    found: dict[str, _HostCase] = {}
    of_case = {
        case: found.setdefault(case_key(case.fields, _IDENTITY), _HostCase(case))
        for case in results.cases.values()
        if case.host == name
    }
    for sample in results.samples:
        if sample.case in of_case:
            of_case[sample.case].samples[sample.stack].append(sample)
    for sample in results.profiles:
        if sample.case in of_case:
            of_case[sample.case].profiles[sample.stack].append(sample)
    return list(found.values())


def _stacks(suite: Suite, case: model.Case) -> list[str]:
    stacks = case.get("stacks", suite["stacks"])
    if suite.get("control") and suite["baseline"] in stacks:
        return [*stacks, suite["baseline"] + CONTROL]
    return stacks


def _most_blocks(case: model.Case) -> float:
    """Where the runner chooses how many blocks to take, only the seal says how many it took."""
    return math.inf if case.get("auto") or case.get("precision") else case["repetitions"]


def _of_case(
    suite: Suite, found: _HostCase, origins: Sequence[model.Case], is_whole: bool
) -> Iterator[str]:
    """Check one case against `origins`, the suite's cases that it may have come from.

    There are several if `auto`, a scale or a stand-in made them equal. Then only what all of them
    ask for is required, and what any of them asks for is allowed.
    """
    if not origins:
        yield "run.json has no such case"
        return
    asked = [_stacks(suite, origin) for origin in origins]
    for stack in asked[0] if is_whole else ():
        if stack not in found.samples and all(stack in stacks for stacks in asked):
            yield f"run.json asks for {stack}, but it has no line"
    least = min(origin["repetitions"] for origin in origins) if is_whole else 0
    passes = min(schedule.profiles(o) if o.get("profile") else 0 for o in origins)
    most = max(map(_most_blocks, origins))
    for stack, samples in found.samples.items():
        if not any(stack in stacks for stacks in asked):
            yield f"run.json does not ask for {stack}"
        elif any(sample.status == "skipped" for sample in samples):
            if len(samples) > 1:
                yield f"{stack} is skipped, but has {len(samples)} lines"
        else:
            beyond = sorted({s.block for s in samples if not 0 <= s.block < most})
            if beyond:
                yield f"{stack} has {_blocks(beyond)}, but run.json asks for {most} blocks"
            yield from (f"{stack} {problem}" for problem in _outcomes(samples, least, is_whole))
            for problem in _outcomes(found.profiles[stack], passes if is_whole else 0, is_whole):
                yield f"the profile of {stack} {problem}"


def _outcomes(samples: Sequence[Sample], least: int, is_whole: bool) -> Iterator[str]:
    """A block that was planned or begun ends with exactly one attempt that is not `repeated`."""
    outcomes = Counter(sample.block for sample in samples if not sample.repeated)
    due = {*range(least), *(sample.block for sample in samples)} if is_whole else set()
    if lacking := sorted(due - outcomes.keys()):
        yield f"has no outcome in {_blocks(lacking)}"
    if doubled := sorted(block for block, count in outcomes.items() if count > 1):
        yield f"has several outcomes in {_blocks(doubled)}"


def _blocks(numbers: Sequence[int]) -> str:
    named = ", ".join(map(str, numbers[:_MOST_BLOCKS_NAMED]))
    if len(numbers) > _MOST_BLOCKS_NAMED:
        named += f" and {len(numbers) - _MOST_BLOCKS_NAMED} more"
    return f"block {named}" if len(numbers) == 1 else f"blocks {named}"


def _warm_ups(host: HostRecord, samples: Iterable[Sample]) -> Iterator[str]:
    """Yield the lines of warmup.jsonl that hide a sample, or a failure.

    Resuming marks the failed ones as `repeated`, and warms up again in blocks of other numbers.
    """
    last = {(sample.case, sample.stack, sample.block): sample for sample in samples}
    for sample in last.values():
        where = f"{sample.file}:{sample.line}"
        if sample.block >= 0:
            yield f"{where}: block {sample.block} is no warm-up; those are negative"
        elif sample.repeated and "resumed_at" not in host:
            yield f"{where}: it is marked `repeated`, but was not taken again"
