"""The cells without a number, by cause: what broke, and what the host cannot run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from testbed.host.runner.skipping import gist

from .cells import Cell
from .samples import Case


class Gap(TypedDict):
    """The cells of one host that lack a number for one reason."""

    host: str
    stacks: list[str]
    cases: list[str]
    status: str
    reason: str


def grouped(cells: Iterable[tuple[str, str, str, str, str]]) -> list[Gap]:
    """Each of `cells` is a host, a stack, a case's label, a status and a reason."""
    groups: dict[tuple[str, str, str], list[tuple[str, str, str]]] = defaultdict(list)
    for host, stack, case, status, reason in cells:
        groups[host, status, gist(reason)].append((stack, case, reason))
    return [
        Gap(
            host=host,
            stacks=list(dict.fromkeys(stack for stack, _, _ in members)),
            cases=list(dict.fromkeys(case for _, case, _ in members)),
            status=status,
            reason=members[0][2],
        )
        for (host, status, _), members in groups.items()
    ]


def _gaps(cells: Iterable[Cell]) -> list[Gap]:
    return grouped(
        (cell.case.host, cell.stack, cell.case.label, sample.status, sample.reason or "")
        for cell in cells
        for sample in cell.samples
    )


def of(
    cases: Mapping[Case, Sequence[Cell]], hosts: Mapping[str, Mapping[str, Any]]
) -> dict[str, list[Gap]]:
    """`broken` and `cannot_run` of summary.json.

    Earlier releases did not record which of the two a skipped cell is, so theirs are in neither.
    """
    broken, cannot_run = [], []
    for cell in (cell for cells in cases.values() for cell in cells if not cell.ok):
        if cell.broken or cell.status != "skipped":
            broken.append(cell)
        elif "unavailable" in hosts.get(cell.case.host, {}):
            cannot_run.append(cell)
    return {"broken": _gaps(broken), "cannot_run": _gaps(cannot_run)}
