"""What each experiment of a study costs in time, disk space and writes, for its appendix."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

from testbed import project
from testbed.config import stand_ins
from testbed.host import workloads
from testbed.host.common import units
from testbed.host.common.errors import Refusal
from testbed.host.model import Case, HostRecord, RunRecord, Suite, Variant
from testbed.planning import estimate
from testbed.results import samples
from testbed.results.reading import Results

from . import study_findings
from .study_findings import Findings

_Seconds = dict[samples.Case, float]


def gigabytes(count: int) -> str:
    """Format a number of bytes in GB, with one decimal below 10 and never as 0."""
    return f"{count / 1e9:.0f} GB" if count >= 1e10 else f"{max(count / 1e9, 0.1):.1f} GB"


@dataclass(frozen=True)
class Experiment:
    """The cases of a study that share an `experiment`, on one host that runs every stack."""

    # Such as E1.
    label: str
    # None for the cases that have no name.
    name: str | None
    cases: list[Case]
    # The estimated seconds, or None if a fixed amount of work makes them depend on the host.
    estimated: float | None
    # The seconds that it took in this run, on the slowest host. None if that is not known.
    took: float | None
    needs_kvm: bool
    # The bytes of its largest set of test files on a drive, and of all those that it creates.
    disk: int
    written: int
    # The numbers of the statements that it tests.
    statements: list[int]

    def describe(self) -> str:
        """The experiment in one line."""
        tools = ", ".join(dict.fromkeys(case["workload"] for case in self.cases))
        name = f"`{self.name}`" if self.name else "Unnamed"
        parts = [f"({self.label}) {name}: {len(self.cases)} case(s) of {tools}"]
        if self.took:
            parts.append(f"took {units.clock(self.took)} here")
        if self.estimated is None:
            parts.append("no estimate, since it does a fixed amount of work")
        else:
            parts.append(f"estimated {units.clock(self.estimated)}")
        if self.disk:
            parts.append(f"{gigabytes(self.disk)} of disk")
        if self.statements:
            parts.append(f"tests {study_findings.numbered(self.statements)}")
        return "; ".join(parts) + "."


def _variants(run: RunRecord) -> dict[str, Variant]:
    found: dict[str, Variant] = dict(project.constant("variants.yml", "variants"))
    for used in run.get("variants", {}).values():
        found.update(used)
    return found


def _isolations(case: Case, suite: Suite, variants: Mapping[str, Variant]) -> list[str]:
    """The isolation of each of a case's stacks, but for those that no host can run."""
    native: Variant = {"isolation": "shared-kernel"}
    names = case.get("stacks", suite["stacks"])
    used = (variants.get(name.rpartition("/")[2], native) for name in names)
    return [variant["isolation"] for variant in used if "unsupported" not in variant]


def _seconds(time: str, file: str) -> float:
    try:
        return datetime.fromisoformat(time).timestamp()
    except ValueError as error:
        raise Refusal(f"{file}: {time!r:.40} is not a time; restore the file") from error


def _seconds_by_case(results: Results, host: HostRecord) -> _Seconds:
    """The time from the start of each of a case's samples to the start of the host's next."""
    found: _Seconds = defaultdict(float)
    if host["state"] != "finished" or "ended_at" not in host or host.get("resumed_at"):
        return found
    lines = cache(lambda file: Path(file).read_bytes().split(b"\n"))
    starts = [
        (_seconds(json.loads(lines(s.file)[s.line - 1])["started_at"], s.file), s.case)
        for s in (*results.samples, *results.profiles)
        if s.case.host == host["host"] and s.status != "skipped"
    ]
    starts.sort(key=lambda start: start[0])
    ends = [*(start for start, _ in starts[1:]), _seconds(host["ended_at"], "host.json")]
    for (start, case), end in zip(starts, ends, strict=False):
        found[case] += max(end - start, 0)
    return found


def _took(cases: Collection[Case], host: HostRecord, times: _Seconds) -> float:
    planned = [stand_ins.in_case(case, stand_ins.of(host))[0] for case in cases]
    return sum(time for case, time in times.items() if any(map(case.follows, planned)))


def _estimated(stacks: Sequence[tuple[Case, list[str]]]) -> float | None:
    if any(estimate.is_open(case) for case, _ in stacks):
        return None
    return sum(estimate.seconds(case, each) * estimate.blocks(case) for case, each in stacks)


def _disk(case: Case) -> int:
    on_drive = case["storage"] and not case["storage"].endswith("tmpfs")
    return workloads.of(case).file_size(case["params"]) if on_drive else 0


def _written(case: Case, stacks: int) -> int:
    """Files that are filled in a host's folder serve all samples. Any others are made for each."""
    shared = workloads.of(case).files(case["params"]) and case["storage"] != "rootfs"
    return _disk(case) if shared else _disk(case) * stacks * estimate.blocks(case)


def _statements(numbers: Sequence[int], findings: Findings) -> list[int]:
    """The statements with a claim about one of the suite's cases with these indexes."""
    claims = {
        claim["id"]
        for claim in findings.suite["study"]["claims"]
        for check in claim["checks"]
        if {*check["of"]["cases"], *check["to"]["cases"]} & {*numbers}
    }
    return findings.numbers(claims)


def of(findings: Findings) -> list[Experiment]:
    """List a study's experiments, in the suite's order."""
    groups: dict[str | None, dict[int, Case]] = {}
    for number, case in enumerate(findings.suite["cases"]):
        groups.setdefault(case.get("experiment"), {})[number] = case
    found, variants = [], _variants(findings.run)
    times = [(host, _seconds_by_case(findings.results, host)) for host in findings.hosts.values()]
    for number, (name, cases) in enumerate(groups.items(), 1):
        stacks = [(case, _isolations(case, findings.suite, variants)) for case in cases.values()]
        found.append(
            Experiment(
                label=f"E{number}",
                name=name,
                cases=list(cases.values()),
                estimated=_estimated(stacks),
                took=max((_took(cases.values(), *each) for each in times), default=0) or None,
                needs_kvm=any("virtual-machine" in each for _, each in stacks),
                disk=max(map(_disk, cases.values())),
                written=sum(_written(case, len(each)) for case, each in stacks),
                statements=_statements(list(cases), findings),
            )
        )
    return found
