"""Measures a plan's cases block by block, leaving out the samples that a resumed run has.

A cell is one case under one stack. A block is one sample of each of a case's cells, in a shuffled
order.
"""

from __future__ import annotations

import itertools
import time
from typing import Callable, Iterator, Mapping

from .. import workloads
from ..common.errors import Refusal
from ..common.names import case_label
from ..model import HostRecord, Metrics, PlannedCase, Sample, ShippedPlan
from ..state.journal import Journal
from ..workloads import data_files
from ..workloads.trial import Site
from . import precision, resuming, sampling, schedule, skipping
from .skipping import Skip


def _tool_seconds(case: PlannedCase) -> float:
    return workloads.of(case).seconds(case["params"])


class Measurement:
    """The measuring phase of a run on one host, after its stacks have been proven.

    It writes samples to the journal, and keeps the host record up to date.
    """

    def __init__(
        self,
        plan: ShippedPlan,
        host: HostRecord,
        site: Site,
        journal: Journal,
        log: Callable[[str], None],
        broken_cases: Mapping[str, str] | None = None,
    ) -> None:
        """`broken_cases` gives, by case label, why a case's load generator cannot be reached."""
        self._broken_cases = broken_cases or {}
        self._plan, self._host, self._journal, self._log = plan, host, journal, log
        self._stacks = {stack["name"]: stack for stack in plan["stacks"]}
        self._earlier = resuming.Earlier(journal)
        # A run decides once which cells it skips. On resuming, only broken ones are decided again.
        self._skips_decided = "planned_samples" in host
        self._sampler = sampling.Sampler(host, site, journal, log)
        self._forecast = schedule.Forecast([])
        self._reasons = skipping.Reasons()

    def run(self) -> None:
        """Record the skipped cells, and then take every sample that is still missing."""
        self._earlier.check_planned(self._plan["cases"], self._stacks)
        work = self._decide_skips()
        resuming.reopen(self._journal)
        self._host["planned_samples"] = sum(case["repetitions"] * len(s) for case, s in work)
        self._journal.host(self._host)
        for case, stacks in work:
            missing = sum(len(self._missing(case, stacks, b)) for b in range(case["repetitions"]))
            warmup = case["warmup"] * len(stacks) if missing else 0
            self._forecast.add([_tool_seconds(case)] * (missing + warmup))
        for case, stacks in work:
            if stacks:
                self._measure(case, stacks)
        for name, watch in self._sampler.watches.items():
            self._host["stacks"][name]["digests_at_end"] = watch.at_end()

    def _decide_skips(self) -> list[tuple[PlannedCase, list[str]]]:
        """Return each case with the stacks that run it, and record all other cells as skipped."""
        work, newly_broken = [], []
        lines: list[Sample] = []
        for case in self._plan["cases"]:
            usable = []
            for stack in case.get("stacks", self._stacks):
                if self._earlier.skipped(case, stack):
                    continue
                skip = self._skip(case, stack)
                if skip is None:
                    usable.append(stack)
                    continue
                lines.append({**sampling.new_sample(self._host, case, stack, 0), **skip.record()})
                if skip.broken and "reason" not in self._host["stacks"][stack]:
                    newly_broken.append((f"{case['workload']} on {stack}", skip))
            work.append((case, usable))
        resuming.replace_broken(self._journal, lines)
        for line in skipping.announce(newly_broken):
            self._log(line)
        return work

    def _skip(self, case: PlannedCase, stack: str) -> Skip | None:
        """Return why a cell is skipped, or None.

        A resumed run never skips a cell that it had planned to measure: it raises Refusal if the
        cell lacks samples and can no longer run.
        """
        skip = self._skip_reason(case, stack)
        if not skip or not self._skips_decided or self._earlier.broken(case, stack):
            return skip
        if any(self._missing(case, [stack], block) for block in range(case["repetitions"])):
            raise Refusal(f"{stack} can no longer run {case_label(case)}: {skip.reason}")
        return None

    def _skip_reason(self, case: PlannedCase, stack: str) -> Skip | None:
        """Return why a cell cannot run now. It is broken only if the host is able to run it."""
        proof = self._host["stacks"][stack]
        if "reason" in proof and not proof.get("broken"):
            return Skip(proof["reason"], False)
        if stack in case["skip"]:
            return Skip(case["skip"][stack], False)
        reason = proof.get("reason") or self._broken_cases.get(case_label(case))
        if reason:
            return Skip(reason, True)
        return skipping.of_missing_image(case, self._stacks[stack], self._plan)

    def _missing(self, case: PlannedCase, stacks: list[str], block: int) -> list[str]:
        """Return the stacks that have no successful sample of this block from before resuming."""
        return [stack for stack in stacks if self._earlier.metrics(case, stack, block) is None]

    def _blocks(
        self, case: PlannedCase, values: Mapping[str, Mapping[int, float]]
    ) -> Iterator[int]:
        """Yield the planned block numbers, then more until `values` reach the wanted precision."""
        yield from range(case["repetitions"])
        for block in range(case["repetitions"], case["max_repetitions"]):
            begun = any(block in self._earlier.blocks(case, stack) for stack in values)
            # Without a precision, max_repetitions equals repetitions.
            assert case["precision"] is not None
            if not begun and precision.reached(values, self._plan["baseline"], case["precision"]):
                return
            self._forecast.add([_tool_seconds(case)] * len(self._missing(case, [*values], block)))
            self._host["planned_samples"] += len(values)
            self._journal.host(self._host)
            yield block

    def _target(self, case: PlannedCase) -> data_files.Target | None:
        if not case["storage"]:
            return None
        workload, params = workloads.of(case), case["params"]
        contents = data_files.Contents(
            workload.files(params), workload.file_size(params), case["cache"]
        )
        own_kernel = not self._host["system"]["shares_kernel"]
        return data_files.target(self._plan["storage"][case["storage"]], contents, own_kernel)

    def _measure(self, case: PlannedCase, stacks: list[str]) -> None:
        """Take one case's warm-up blocks, measured blocks and profiles."""
        self._log(case_label(case))
        target, lead = self._target(case), workloads.of(case).lead(case["params"])
        # A resumed run warms up again, in blocks of new numbers.
        warmup = [block + self._earlier.warmup for block in schedule.blocks(case) if block < 0]
        values: dict[str, dict[int, float]] = {stack: {} for stack in stacks}
        try:
            for block in self._blocks(case, values):
                missing = self._missing(case, stacks, block)
                if missing and warmup and block >= case["repetitions"]:
                    self._forecast.add([_tool_seconds(case)] * len(warmup) * len(stacks))
                while missing and warmup:
                    self._block(case, stacks, warmup.pop(0), target)
                taken = self._block(case, missing, block, target)
                for stack in stacks:
                    metrics = taken.get(stack) or self._earlier.metrics(case, stack, block) or {}
                    if lead in metrics:
                        values[stack][block] = metrics[lead]["value"]
            for block, stack in itertools.product(range(schedule.profiles(case)), stacks):
                if not self._earlier.profiled(case, stack, block):
                    record = self._sampler.profile(case, self._stacks[stack], block, target)
                    self._log(f"profile of {stack}: {self._outcome(record)}")
        finally:
            if target:
                target.remove()

    def _block(
        self, case: PlannedCase, stacks: list[str], block: int, target: data_files.Target | None
    ) -> dict[str, Metrics]:
        """Take one sample under each stack, and return the metrics by stack."""
        taken, forecast = {}, self._forecast
        for stack in schedule.block_order(self._plan["seed"], case, block, stacks):
            began = time.monotonic()
            record = self._sampler.take(case, self._stacks[stack], block, target)
            taken[stack] = record["metrics"]
            forecast.record(_tool_seconds(case), time.monotonic() - began)
            name = f"{stack} warm-up" if block < 0 else stack
            self._log(
                f"{forecast.done}/{forecast.total}, {forecast.left()} left: {name} "
                f"{self._outcome(record)}"
            )
        return taken

    def _outcome(self, record: Sample) -> str:
        if "reason" not in record:
            return record["status"]
        return f"{record['status']} {self._reasons.once(record['stack'], record['reason'])}"
