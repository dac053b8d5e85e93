"""Looking up the values that one host measured for a term of a study's claim or figure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from testbed.config import stand_ins
from testbed.host.common.names import case_label, unknown
from testbed.host.model import HostRecord, MemoryPoint, Suite, Term
from testbed.results import stored_text
from testbed.results.cells import CPU_TIMES, Cell
from testbed.results.records import ProfileRecord
from testbed.results.samples import Case, Sample

# A value of 0 has no ratio, so it counts as the smallest that the host can measure: 0.1 percent for
# a share, and one page for memory.
LEAST_SHARE, _PAGE = 0.1, 4096


class Missing(Exception):
    """Raised when a term has no measured value. The message is the reason."""


@dataclass
class Values:
    """A term's measured values, with the cells and the stand-ins that they came from."""

    # For each block, the mean over the term's cases.
    blocks: dict[int, float]
    cells: list[Cell] = field(default_factory=list)
    stand_ins: list[str] = field(default_factory=list)


def _of_series(series: Sequence[MemoryPoint]) -> dict[str, float]:
    """Derive a study's memory metrics from the time series of a `density` sample."""
    first, last = series[0], series[-1]
    swapped = max(point["swap"] for point in series) - first["swap"]
    taken = first["available"] - last["available"] + last["swap"] - first["swap"]
    each = {"memory_taken": taken / last["sandboxes"]} if last.get("sandboxes") else {}
    return {**each, "swap_taken": max(swapped, _PAGE), "memory_available": first["available"]}


def _shares(prefix: str, parts: Mapping[str, float]) -> dict[str, float]:
    found = {f"{prefix}.{name}": max(share, LEAST_SHARE) for name, share in parts.items()}
    return {**found, prefix: sum(parts.values())}


def _metrics(sample: Sample) -> dict[str, float]:
    """Return a sample's metrics, and the derived ones that only studies use."""
    if sample.status != "ok":
        return {"completed": LEAST_SHARE} if sample.status == "failed" else {}
    found, evidence = {**sample.values, "completed": 100.0}, sample.evidence
    if "host_cpu" in evidence:
        found.update(_shares("host_cpu", {key: evidence["host_cpu"][key] for key in CPU_TIMES}))
    return {**found, **(_of_series(evidence["series"]) if "series" in evidence else {})}


class Measured:
    """One host's results, which can be looked up by a study's terms."""

    def __init__(
        self,
        host: HostRecord,
        suite: Suite,
        cases: Mapping[Case, Sequence[Cell]],
        profiles: Sequence[tuple[Sample, ProfileRecord]],
    ) -> None:
        self.host, self._suite = host, suite
        self._cases = {case: cells for case, cells in cases.items() if case.host == host["host"]}
        self._profiles: dict[tuple[Case, str], dict[int, dict[str, float]]] = defaultdict(dict)
        for sample, record in profiles:
            if record.get("categories"):
                shares = _shares("profile", record["categories"])
                self._profiles[sample.case, sample.stack][sample.block] = shares

    def cases(self, number: int) -> tuple[list[Case], list[str]]:
        """Return the measured cases for the suite's case at this index, and the stand-ins used."""
        if number >= len(self._suite["cases"]):
            raise Missing("run.json names a case that its suite lacks; restore it")
        planned, used = stand_ins.in_case(self._suite["cases"][number], stand_ins.of(self.host))
        return [case for case in self._cases if case.follows(planned)], used

    def of(self, term: Term) -> Values:
        """Return a term's value in each block. Raise `Missing` if it has none."""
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
        each = [self._blocks(cell, term["metric"]) for cell in cells]
        common = sorted(set.intersection(*map(set, each)))
        if not common:
            raise Missing(f"{stack} has no block with all of these cases; run it again")
        means = {block: fmean(values[block] for values in each) for block in common}
        return Values(means, cells, list(dict.fromkeys(used)))

    def _cell(self, case: Case, stack: str) -> Cell:
        """Pool a stack's samples in a case, whatever their cache flags.

        Papers do the same: for buffered I/O the cache is part of what is measured.
        """
        samples = [s for cell in self._cases[case] if cell.stack == stack for s in cell.samples]
        if not samples:
            raise Missing(f"{stack} has no sample of {case.label}")
        if all(sample.status == "skipped" for sample in samples):
            raise Missing(f"{stack}: {samples[0].reason}")
        return Cell(case, stack, (), samples, False)

    def _blocks(self, cell: Cell, metrics: Sequence[str]) -> dict[int, float]:
        tuned = self.host.get("tuning", {}).get("swap")
        swap_off = tuned and tuned.get("steps")
        if "swap_taken" in metrics and (swap_off or not self.host["hardware"]["swap"]):
            raise Missing(stored_text.NO_SWAP)
        if metrics[0].partition(".")[0] == "profile":
            by_block = self._profiles[cell.case, cell.stack]
        else:
            by_block = {s.block: _metrics(s) for s in cell.samples if not s.repeated}
        found = {
            block: sum(figures[name] for name in metrics)
            for block, figures in by_block.items()
            if all(figures.get(name, 0) > 0 for name in metrics)
        }
        if found:
            return found
        if not cell.ok:
            raise Missing(f"{cell.stack} {cell.status}: {cell.samples[-1].reason}")
        offered = {name for figures in by_block.values() for name in figures}
        absent = next((name for name in metrics if name not in offered), None)
        cause = unknown("metric", absent, offered) if absent else "it was not above 0"
        raise Missing(f"{cell.stack} gave no {' + '.join(metrics)} in {cell.case.label}: {cause}")
