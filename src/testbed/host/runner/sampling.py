"""Taking one sample, with all that can turn it from a number into a rejection."""

from __future__ import annotations

import time
from collections import Counter
from typing import Any, Callable, Mapping

from .. import workloads
from ..common import files
from ..common.errors import InvalidResult, Refusal, SampleFailed
from ..common.names import case_label
from ..common.paths import FORMAT
from ..common.transcript import Transcript
from ..engines.base import Spec
from ..linux import perf, pi_throttling
from ..parsers.metrics import Metrics
from ..runtimes.vm import guest
from ..state.journal import Journal
from ..workloads import data_files
from ..workloads.trial import Site, Trial
from . import disturbance, drift, evidence

# How often a sample is taken at most, while the board throttles or an emulated guest fails.
ATTEMPTS = 3


def blank(
    host: Mapping[str, Any], case: Mapping[str, Any], stack: str, block: int
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "host": host["host"],
        "stack": stack,
        **{key: case[key] for key in ("workload", "params", "storage", "cache", "resources")},
        "image": host["images"].get(case["image"]),
        "block": block,
        "started_at": files.timestamp(),
        "status": "ok",
        "flags": [],
        "metrics": {},
    }


class Sampler:
    def __init__(
        self, host: Mapping[str, Any], site: Site, journal: Journal, say: Callable[[str], None]
    ) -> None:
        self._host = host
        self._site = site
        self._others = disturbance.Watch()
        setting = host.get("tuning", {}).get("cool_below", {})
        self._cooling = pi_throttling.Cooling(setting.get("wanted", pi_throttling.COOL), say)
        self._journal = journal
        self._say = say
        self._taken = journal.last_number()
        self.watches = {name: drift.Watch(proof) for name, proof in host["stacks"].items()}

    def take(
        self,
        case: Mapping[str, Any],
        stack: Mapping[str, Any],
        block: int,
        target: data_files.Target | None,
    ) -> dict[str, Any]:
        """Write the sample, after any attempts that have to be repeated, and return it."""
        for attempt in range(1, ATTEMPTS + 1):
            record, again = self._attempt(case, stack, block, target, _measure)
            if again and attempt < ATTEMPTS:
                record["repeated"] = True
                self._say(f"{stack['name']} is repeated: {record['reason']}")
            self._journal.sample(record)
            if not again:
                break
        return record

    def profile(
        self,
        case: Mapping[str, Any],
        stack: Mapping[str, Any],
        block: int,
        target: data_files.Target | None,
    ) -> dict[str, Any]:
        """One more pass, under perf. It is slowed by that, and so has no metrics."""
        stacks: Counter[str] = Counter()

        def measure(case: Mapping[str, Any], trial: Trial) -> Metrics:
            event, programs = perf.event(), workloads.of(case).programs
            trial.evidence.update(event=event, programs=programs)
            with perf.sampling(event, trial.transcript) as recording:
                began = time.monotonic()
                _measure(case, trial)
                stacks.update(
                    perf.stacks(recording, *trial.window.span() or (began, time.monotonic()))
                )
            return {}

        record = self._attempt(case, stack, block, target, measure)[0]
        self._journal.profile(record, stacks)
        return record

    def _attempt(
        self,
        case: Mapping[str, Any],
        stack: Mapping[str, Any],
        block: int,
        target: data_files.Target | None,
        measure: Callable[[Mapping[str, Any], Trial], Metrics],
    ) -> tuple[dict[str, Any], bool]:
        record = blank(self._host, case, stack["name"], block)
        spec = Spec(
            guest.sized(stack, case), self._host["images"][case["image"]], case["resources"]
        )
        spec = target.attach(spec) if target else spec
        transcript = Transcript(case["timeout"])
        trial = Trial(case_label(case), spec, case["params"], transcript, self._site, target)
        watch, on_pi = self.watches[stack["name"]], self._host["hardware"]["raspberry_pi"]
        before = throttling = None
        watch.before_sample()
        try:
            if target:
                _prepare(target, stack)
            if on_pi:
                self._cooling.wait()
                before = pi_throttling.read()
            # The deadline is the sandbox's; preparing and cooling do not count against it.
            self._others.before_sample()
            transcript.restart()
            record["started_at"] = files.timestamp()
            record["metrics"] = measure(case, trial)
            for flag, found in self._others.after_sample().items():
                trial.flags.append(flag)
                trial.evidence[flag.replace("-", "_")] = found
        except (SampleFailed, OSError) as error:
            record.update(status="failed", reason=str(error))
        except InvalidResult as error:
            record.update(status="rejected", reason=str(error))
        fault = target.fault() if target and record["status"] != "ok" else None
        if fault:
            record.update(status="failed", reason=fault)
        if before:
            record["health"] = {"before": before, "after": pi_throttling.read()}
            throttling, unseen = pi_throttling.judge(**record["health"])
            if unseen:
                trial.flags.append("throttling-unknown")
            if self._cooling.is_warm(before):
                trial.flags.append("warm")
        spoiled = watch.after_sample() or throttling
        measured = record["status"] == "ok"
        if measured and spoiled:
            record.update(status="rejected", reason=spoiled, metrics={})
        elif measured:
            record["flags"] = trial.flags + ["emulated"] * self._host["emulated"]
        if target:
            target.after_sample(measured)
        record["evidence"] = {**_seen(trial), **trial.evidence}
        self._taken += 1
        about = {key: value for key, value in record.items() if key != "metrics"}
        record["raw"] = self._journal.raw(f"{self._taken:06}", trial.transcript, sample=about)
        unsteady = record["status"] == "failed" and is_unsteady(stack, self._host)
        return record, bool(measured and throttling) or unsteady


def is_unsteady(stack: Mapping[str, Any], host: Mapping[str, Any]) -> bool:
    """Guests inside an emulated machine hang now and then, through no fault of their runtime."""
    return bool(host["emulated"] and stack["isolation"] == "virtual-machine")


def _measure(case: Mapping[str, Any], trial: Trial) -> Metrics:
    with trial.held:
        workloads.of(case).measure(trial)
    fstype = trial.target.storage.get("fstype") if trial.target else None
    asked = evidence.mismatches(
        trial.spec.stack, case["resources"], fstype, trial.sandboxes[0].seen
    )
    if asked:
        trial.flags.append("mismatch")
        trial.evidence["asked"] = asked
    trial.readings.update(host_cpu=trial.window.host_cpu())
    return workloads.metrics(case, trial.output())


def _seen(trial: Trial) -> dict[str, Any]:
    if not trial.sandboxes:
        return {}
    first = trial.sandboxes[0]
    found = {"boot": first.boot, "host_cpu": trial.window.host_cpu()}
    return {**evidence.recorded(first.seen), **{k: v for k, v in found.items() if v}}


def _prepare(target: data_files.Target, stack: Mapping[str, Any]) -> None:
    try:
        target.before_sample(stack)
    except Refusal as error:
        raise SampleFailed(str(error)) from error
