"""Grouping the cells that have no result by cause: broken, or impossible on their host."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from testbed.host.model import HostRecord
from testbed.host.runner.skipping import gist

from .cells import Cell
from .records import Gap
from .samples import Case

_Status = TypeVar("_Status", bound=str, covariant=True)


class Group(NamedTuple, Generic[_Status]):
    """The cells of one host that share a status and a reason. Like `Gap`, but for any status."""

    host: str
    stacks: list[str]
    cases: list[str]
    status: _Status
    reason: str


class Gaps(NamedTuple):
    """The summary's `broken` and `cannot_run`."""

    broken: list[Gap]
    cannot_run: list[Gap]


def grouped(cells: Iterable[tuple[str, str, str, _Status, str]]) -> list[Group[_Status]]:
    """Group cells by host, status and reason.

    Each of `cells` is a host, a stack, a case's label, a status and a reason.
    """
    groups: dict[tuple[str, _Status, str], list[tuple[str, str, str]]] = defaultdict(list)
    for host, stack, case, status, reason in cells:
        groups[host, status, gist(reason)].append((stack, case, reason))
    return [
        Group(
            host=host,
            stacks=list(dict.fromkeys(stack for stack, _, _ in members)),
            cases=list(dict.fromkeys(case for _, case, _ in members)),
            status=status,
            reason=members[0][2],
        )
        for (host, status, _), members in groups.items()
    ]


def _gaps(cells: Iterable[Cell]) -> list[Gap]:
    groups = grouped(
        (cell.case.host, cell.stack, cell.case.label, sample.status, sample.why_not_ok)
        for cell in cells
        for sample in cell.samples
    )
    return [
        Gap(host=host, stacks=stacks, cases=cases, status=status, reason=reason)
        for host, stacks, cases, status, reason in groups
        if status != "ok"
    ]


def of(cases: Mapping[Case, Sequence[Cell]], hosts: Mapping[str, HostRecord]) -> Gaps:
    """Sort the cells without an ok sample into those that are broken and those that cannot run.

    Earlier releases did not record which of the two a skipped cell is, so theirs are in neither.
    """
    broken, cannot_run = [], []
    for cell in (cell for cells in cases.values() for cell in cells if not cell.ok):
        if cell.broken or cell.status != "skipped":
            broken.append(cell)
        elif cell.case.host in hosts and "unavailable" in hosts[cell.case.host]:
            cannot_run.append(cell)
    return Gaps(_gaps(broken), _gaps(cannot_run))
