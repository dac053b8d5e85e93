"""Looking up the values that one host measured for a term of a study's claim or figure."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from testbed.config import stand_ins
from testbed.host import workloads
from testbed.host.common.names import case_label, unknown
from testbed.host.decisions.figures import LEAST_SHARE, figures, shares
from testbed.host.model import HostRecord, Suite, Term
from testbed.results import profiles as profiling
from testbed.results import stored_text
from testbed.results.cells import Cell
from testbed.results.records import ProfileRecord
from testbed.results.samples import Case, Sample

__all__ = ["LEAST_SHARE", "Measured", "Missing", "Values", "is_share", "own_failures"]

# A full or broken disk can stop a tool that has begun, and old samples never say `incidental`.
_STORAGE_FAULT = re.compile(
    r"no space left|quota exceeded|input/output error|read-only|make room|cannot prepare", re.I
)
_WHOLE_HOST = "its CPU time is the whole host's, with every other program's; run it again"
_SPOILED = "other load on the host spoiled its CPU figures; run it on a quiet host"
# A sample's figures, by block.
_ByBlock = dict[int, dict[str, float]]


class Missing(Exception):
    """Raised when a term has no measured value. The message is the reason."""


@dataclass
class Values:
    """A term's measured values, with the cells and the stand-ins that they came from."""

    # For each block, the mean over the term's cases.
    blocks: dict[int, float]
    cells: list[Cell] = field(default_factory=list)
    stand_ins: list[str] = field(default_factory=list)
    # The variance of that mean's logarithm, over that of one case, if all are equally noisy.
    variance_share: float = 1


def is_share(metric: str) -> bool:
    """Return whether a metric is a share of the CPU time or of a profile, or their total."""
    return metric.partition(".")[0] in ("host_cpu", "profile")


def own_failures(cell: Cell) -> list[Sample]:
    """Return the samples that count against a stack, without those that its storage failed."""
    return [each for each in cell.failures if not _STORAGE_FAULT.search(each.why_not_ok)]


def _is_attributed(sample: Sample) -> bool:
    return "sandbox_cpu" in sample.evidence and "cpu-spoiled" not in sample.flags


def _figures(cell: Cell) -> _ByBlock:
    found = {}
    for sample in (each for each in cell.ok if not each.repeated):
        values = sample.values
        if not _is_attributed(sample):
            values = {k: v for k, v in values.items() if k not in workloads.CPU_METRICS}
        found[sample.block] = figures("ok", values, sample.evidence, sample.flags)
    # A block whose tool failed stays incomplete, even if its sample was taken again.
    for sample in own_failures(cell):
        found.setdefault(sample.block, {}).update(figures(sample.status, {}, {}))
    return found


class Measured:
    """One host's results, which can be looked up by a study's terms.

    Method 1 uses `cases`, `cells` and `profiles` too, so their messages must not change.
    """

    def __init__(
        self,
        host: HostRecord,
        suite: Suite,
        cases: Mapping[Case, Sequence[Cell]],
        profiles: Sequence[tuple[Sample, ProfileRecord]],
    ) -> None:
        self.host, self._suite = host, suite
        self._cases = {case: cells for case, cells in cases.items() if case.host == host["host"]}
        self._profiles: dict[tuple[Case, str], list[tuple[Sample, dict[str, float]]]]
        self._profiles = defaultdict(list)
        for sample, record in profiles:
            if record.get("categories"):
                self._profiles[sample.case, sample.stack].append((sample, record["categories"]))
        self._followers: dict[int, tuple[list[Case], list[str]]] = {}
        self._figures: dict[Cell, _ByBlock] = {}

    def cases(self, number: int) -> tuple[list[Case], list[str]]:
        """Return the measured cases for the suite's case at this index, and the stand-ins used."""
        if number >= len(self._suite["cases"]):
            raise Missing("run.json names a case that its suite lacks; restore it")
        if number not in self._followers:
            planned, used = stand_ins.in_case(self._suite["cases"][number], stand_ins.of(self.host))
            self._followers[number] = [case for case in self._cases if case.follows(planned)], used
        return self._followers[number]

    def cells(self, term: Term) -> tuple[list[Cell], list[str]]:
        """Return a term's cell in each of its cases, and the stand-ins used."""
        if not term["stack"]:
            raise Missing(f"{term['name']}: {term['absent']}")
        stack, used = stand_ins.in_stack(term["stack"], stand_ins.of(self.host))
        cells = []
        for number in term["cases"]:
            cases, more = self.cases(number)
            used += more
            if not cases:
                raise Missing(f"{case_label(self._suite['cases'][number])} was not reached")
            cells += [self._cell(case, stack) for case in cases]
        return cells, list(dict.fromkeys(used))

    def profiles(self, cell: Cell) -> list[tuple[Sample, dict[str, float]]]:
        """Return each of a cell's profile passes, with the share of each category."""
        return self._profiles[cell.case, cell.stack]

    def of(self, term: Term) -> Values:
        """Return a term's value in each block. Raise `Missing` if it has none."""
        cells, used = self.cells(term)
        each = [self._blocks(cell, term["metric"]) for cell in cells]
        common = sorted(set.intersection(*map(set, each)))
        if not common:
            raise Missing(f"{cells[0].stack} has no block with all of these cases; run it again")
        means = {block: fmean([values[block] for values in each]) for block in common}
        sums = [sum(values[block] for block in common) for values in each]
        return Values(means, cells, used, sum((part / sum(sums)) ** 2 for part in sums))

    def _cell(self, case: Case, stack: str) -> Cell:
        """Return a stack's cell in a case. Where method 1 has split it, pool the parts."""
        parts = [cell for cell in self._cases[case] if cell.stack == stack]
        samples = [sample for cell in parts for sample in cell.samples]
        if not samples:
            raise Missing(f"{stack} has no sample of {case.label}")
        if all(sample.status == "skipped" for sample in samples):
            raise Missing(f"{stack}: {samples[0].reason}")
        return parts[0] if len(parts) == 1 else Cell(case, stack, (), samples, False)

    def _blocks(self, cell: Cell, metrics: Sequence[str]) -> dict[int, float]:
        tuned = self.host.get("tuning", {}).get("swap")
        swap_off = tuned and tuned.get("steps")
        if "swap_taken" in metrics and (swap_off or not self.host["hardware"]["swap"]):
            raise Missing(stored_text.NO_SWAP)
        if metrics[0].partition(".")[0] == "profile":
            samples = [sample for sample, _ in self.profiles(cell)]
            by_block = {
                sample.block: shares("profile", profiling.on_host(categories))
                for sample, categories in self.profiles(cell)
                if _is_attributed(sample)
            }
        else:
            if cell not in self._figures:
                self._figures[cell] = _figures(cell)
            samples, by_block = cell.ok, self._figures[cell]
        found = {
            block: sum(values[name] for name in metrics)
            for block, values in by_block.items()
            if all(values.get(name, 0) > 0 for name in metrics)
        }
        if not found:
            raise Missing(_why_none(cell, metrics, samples, by_block))
        return found


def _why_none(
    cell: Cell, metrics: Sequence[str], samples: Sequence[Sample], by_block: _ByBlock
) -> str:
    """Say why none of a cell's valid samples or profile passes has these metrics."""
    if not cell.ok:
        return f"{cell.stack} {cell.status}: {cell.samples[-1].reason}"
    if not samples:
        return f"{cell.stack} has no valid profile of {cell.case.label}"
    if any(is_share(name) or name in workloads.CPU_METRICS for name in metrics):
        if all({"cpu-spoiled", "foreign-load"} & {*sample.flags} for sample in samples):
            return f"{cell.stack}: {_SPOILED}"
        if not any(map(_is_attributed, samples)):
            return f"{cell.stack}: {_WHOLE_HOST}"
    offered = {name for values in by_block.values() for name in values}
    absent = next((name for name in metrics if name not in offered), None)
    cause = unknown("metric", absent, offered) if absent else "it was not above 0"
    return f"{cell.stack} gave no {' + '.join(metrics)} in {cell.case.label}: {cause}"
