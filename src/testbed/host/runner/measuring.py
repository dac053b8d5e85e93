"""Measuring a plan's cases, block by block, but for what the run has already."""

from __future__ import annotations

import itertools
import time
from typing import Any, Callable, Iterator, Mapping

from .. import workloads
from ..common.errors import Refusal
from ..common.names import case_label
from ..state.journal import Journal
from ..workloads import data_files
from ..workloads.trial import Site
from . import precision, resuming, sampling, schedule, skipping
from .skipping import Skip

_Case = Mapping[str, Any]


def _nominal(case: _Case) -> float:
    return workloads.of(case).seconds(case["params"])


class Measurement:
    def __init__(
        self,
        plan: Mapping[str, Any],
        host: dict[str, Any],
        site: Site,
        journal: Journal,
        say: Callable[[str], None],
    ) -> None:
        self._plan, self._host, self._journal, self._say = plan, host, journal, say
        self._stacks = {stack["name"]: stack for stack in plan["stacks"]}
        self._earlier = resuming.Earlier(journal)
        # Which cells are skipped is settled once. Only a broken one is decided again.
        self._settled = "planned_samples" in host
        self._sampler = sampling.Sampler(host, site, journal, say)
        self._forecast = schedule.Forecast([])
        self._reasons = skipping.Reasons()

    def run(self) -> None:
        self._earlier.check_planned(self._plan["cases"], self._stacks)
        work = self._settle()
        resuming.reopen(self._journal)
        self._host["planned_samples"] = sum(case["repetitions"] * len(s) for case, s in work)
        self._journal.host(self._host)
        for case, stacks in work:
            missing = sum(len(self._missing(case, stacks, b)) for b in range(case["repetitions"]))
            warmup = case["warmup"] * len(stacks) * bool(missing)
            self._forecast.add([_nominal(case)] * (missing + warmup))
        for case, stacks in work:
            if stacks:
                self._measure(case, stacks)
        for name, watch in self._sampler.watches.items():
            self._host["stacks"][name]["digests_at_end"] = watch.at_end()

    def _settle(self) -> list[tuple[_Case, list[str]]]:
        """Each case with the stacks that run it. Every other cell gets its line, once."""
        work, lines, news = [], [], []
        for case in self._plan["cases"]:
            usable = []
            for stack in case.get("stacks", self._stacks):
                if self._earlier.skipped(case, stack):
                    continue
                skip = self._skip(case, stack)
                if skip is None:
                    usable.append(stack)
                    continue
                lines.append({**sampling.blank(self._host, case, stack, 0), **skip.record()})
                if skip.broken and "reason" not in self._host["stacks"][stack]:
                    news.append((f"{case['workload']} on {stack}", skip))
            work.append((case, usable))
        resuming.replace_broken(self._journal, lines)
        for line in skipping.announce(news):
            self._say(line)
        return work

    def _skip(self, case: _Case, stack: str) -> Skip | None:
        """Why the cell is left out. A cell that a resumed run has begun is never left out."""
        skip = self._obstacle(case, stack)
        if not skip or not self._settled or self._earlier.broken(case, stack):
            return skip
        if any(self._missing(case, [stack], block) for block in range(case["repetitions"])):
            raise Refusal(f"{stack} can no longer run {case_label(case)}: {skip.reason}")
        return None

    def _obstacle(self, case: _Case, stack: str) -> Skip | None:
        """A cell that the host could not run anyway is not broken."""
        proof = self._host["stacks"][stack]
        if "reason" in proof and not proof.get("broken"):
            return Skip(proof["reason"], False)
        if stack in case["skip"]:
            return Skip(case["skip"][stack], False)
        reason = proof.get("reason") or case.get("broken")
        if reason:
            return Skip(reason, True)
        return skipping.for_want_of_image(case, self._stacks[stack], self._plan)

    def _missing(self, case: _Case, stacks: list[str], block: int) -> list[str]:
        return [stack for stack in stacks if self._earlier.metrics(case, stack, block) is None]

    def _blocks(self, case: _Case, values: Mapping[str, Mapping[int, float]]) -> Iterator[int]:
        """The planned blocks, and then more until `values` have the precision that is asked."""
        yield from range(case["repetitions"])
        for block in range(case["repetitions"], case["max_repetitions"]):
            begun = any(block in self._earlier.blocks(case, stack) for stack in values)
            if not begun and precision.reached(values, self._plan["baseline"], case["precision"]):
                return
            self._forecast.add([_nominal(case)] * len(self._missing(case, [*values], block)))
            self._host["planned_samples"] += len(values)
            self._journal.host(self._host)
            yield block

    def _target(self, case: _Case) -> data_files.Target | None:
        if not case["storage"]:
            return None
        workload, params = workloads.of(case), case["params"]
        contents = data_files.Contents(
            workload.files(params), workload.file_size(params), case["cache"]
        )
        own_kernel = not self._host["system"]["shares_kernel"]
        return data_files.target(self._plan["storage"][case["storage"]], contents, own_kernel)

    def _measure(self, case: _Case, stacks: list[str]) -> None:
        self._say(case_label(case))
        target, lead = self._target(case), workloads.of(case).lead(case["params"])
        # A resumed run warms up again, in blocks of new numbers.
        warmup = [block + self._earlier.warmup for block in schedule.blocks(case) if block < 0]
        values: dict[str, dict[int, float]] = {stack: {} for stack in stacks}
        try:
            for block in self._blocks(case, values):
                missing = self._missing(case, stacks, block)
                if missing and warmup and block >= case["repetitions"]:
                    self._forecast.add([_nominal(case)] * len(warmup) * len(stacks))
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
                    self._say(f"profile of {stack}: {self._outcome(record)}")
        finally:
            if target:
                target.remove()

    def _block(
        self, case: _Case, stacks: list[str], block: int, target: data_files.Target | None
    ) -> dict[str, Mapping[str, Any]]:
        """Take a sample of each stack, and return its metrics."""
        taken, forecast = {}, self._forecast
        for stack in schedule.block_order(self._plan["seed"], case, block, stacks):
            began = time.monotonic()
            record = self._sampler.take(case, self._stacks[stack], block, target)
            taken[stack] = record["metrics"]
            forecast.record(_nominal(case), time.monotonic() - began)
            self._say(
                f"{forecast.done}/{forecast.total}, {forecast.left()} left: {stack} "
                f"{'warm-up ' * (block < 0)}{self._outcome(record)}"
            )
        return taken

    def _outcome(self, record: Mapping[str, Any]) -> str:
        if "reason" not in record:
            return str(record["status"])
        return f"{record['status']} {self._reasons.once(record['stack'], record['reason'])}"
