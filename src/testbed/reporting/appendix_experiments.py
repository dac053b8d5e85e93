"""What each experiment of a study costs in time, disk space and writes, for its appendix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from testbed.config import stand_ins
from testbed.host import workloads
from testbed.host.model import Case
from testbed.planning import estimate

from . import study_findings
from .study_findings import Findings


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
    # The estimated duration in words.
    time: str
    # The bytes of its largest set of test files on a drive, and of all those that it creates.
    disk: int
    written: int
    # The numbers of the statements that it tests.
    statements: list[int]

    def describe(self) -> str:
        """The experiment in one line."""
        tools = ", ".join(dict.fromkeys(case["workload"] for case in self.cases))
        name = f"`{self.name}`" if self.name else "Unnamed"
        parts = [f"({self.label}) {name}: {len(self.cases)} case(s) of {tools}", self.time]
        if self.disk:
            parts.append(f"{gigabytes(self.disk)} of disk")
        if self.statements:
            parts.append(f"tests {study_findings.numbered(self.statements)}")
        return "; ".join(parts) + "."


def _isolations(case: Case, findings: Findings) -> list[str]:
    """The isolation of each of a case's stacks, as the run's hosts recorded it."""
    found = {}
    for host in findings.hosts.values():
        for name in case.get("stacks", findings.suite["stacks"]):
            stack = host["stacks"].get(stand_ins.in_stack(name, stand_ins.of(host))[0])
            if stack:
                found[name] = stack["isolation"]
    return list(found.values())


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
    found = []
    for number, (name, cases) in enumerate(groups.items(), 1):
        stacks = [(case, _isolations(case, findings)) for case in cases.values()]
        found.append(
            Experiment(
                label=f"E{number}",
                name=name,
                cases=list(cases.values()),
                time=estimate.total((case, estimate.seconds(case, each)) for case, each in stacks),
                disk=max(map(_disk, cases.values())),
                written=sum(_written(case, len(each)) for case, each in stacks),
                statements=_statements(list(cases), findings),
            )
        )
    return found
