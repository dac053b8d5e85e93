"""Taking one sample, with all that can turn it from a number into a rejection."""

from __future__ import annotations

from typing import Any, Callable, Mapping

from . import drift, files, health, inside, storage, units
from .engines.base import Sandbox, Spec
from .errors import InvalidResult, Refusal, SampleFailed
from .journal import Journal
from .layout import FORMAT
from .transcript import Transcript
from .workloads import WORKLOADS
from .workloads.base import Trial

# How often a sample is taken at most, while the board throttles or an emulated guest fails.
ATTEMPTS = 3


def blank(host: str, case: Mapping[str, Any], stack: str, block: int) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "host": host,
        "stack": stack,
        **{key: case[key] for key in ("workload", "params", "storage", "cache", "resources")},
        "block": block,
        "started_at": files.timestamp(),
        "status": "ok",
        "flags": [],
        "metrics": {},
    }


class Sampler:
    def __init__(
        self, host: Mapping[str, Any], journal: Journal, say: Callable[[str], None]
    ) -> None:
        self._host = host
        self._journal = journal
        self._say = say
        self._taken = 0
        self.watches = {name: drift.Watch(proof) for name, proof in host["stacks"].items()}

    def take(
        self,
        case: Mapping[str, Any],
        stack: Mapping[str, Any],
        block: int,
        target: storage.Target | None,
    ) -> dict[str, Any]:
        """Write the sample, after any attempts that have to be repeated, and return it."""
        for attempt in range(1, ATTEMPTS + 1):
            record, again = self._attempt(case, stack, block, target)
            if again and attempt < ATTEMPTS:
                record["repeated"] = True
                self._say(f"{stack['name']} is repeated: {record['reason']}")
            self._journal.sample(record)
            if not again:
                break
        return record

    def _attempt(
        self,
        case: Mapping[str, Any],
        stack: Mapping[str, Any],
        block: int,
        target: storage.Target | None,
    ) -> tuple[dict[str, Any], bool]:
        record = blank(self._host["host"], case, stack["name"], block)
        spec = Spec(stack, self._host["image"], case["resources"])
        spec = target.attach(spec) if target else spec
        trial = Trial(spec, case["params"], Transcript(case["timeout"]), target)
        watch, on_pi = self.watches[stack["name"]], self._host["hardware"]["raspberry_pi"]
        before = throttling = None
        watch.before_sample()
        try:
            if target:
                _prepare(target, stack)
            if on_pi:
                health.cool_down(self._say)
                before = health.read()
            # The deadline is the sandbox's; preparing and cooling do not count against it.
            trial.transcript = Transcript(case["timeout"])
            record["started_at"] = files.timestamp()
            record["metrics"] = WORKLOADS[case["workload"]].measure(trial)
        except (SampleFailed, OSError) as error:
            record.update(status="failed", reason=str(error))
        except InvalidResult as error:
            record.update(status="rejected", reason=str(error))
        if before:
            record["health"] = {"before": before, "after": health.read()}
            throttling, unseen = health.judge(**record["health"])
            trial.flags += ["throttling-unknown"] * unseen
        spoiled = watch.after_sample() or throttling
        measured = record["status"] == "ok"
        if measured and spoiled:
            record.update(status="rejected", reason=spoiled, metrics={})
        elif measured:
            record["flags"] = trial.flags + ["emulated"] * self._host["emulated"]
        if target:
            target.after_sample(measured)
        seen = _seen(trial.sandboxes[0]) if trial.sandboxes else {}
        record["evidence"] = {**seen, **trial.evidence}
        self._taken += 1
        record["raw"] = self._journal.raw(f"{self._taken:06}", trial.transcript)
        unsteady = record["status"] == "failed" and is_unsteady(stack, self._host)
        return record, bool(measured and throttling) or unsteady


def is_unsteady(stack: Mapping[str, Any], host: Mapping[str, Any]) -> bool:
    """Guests inside an emulated machine hang now and then, through no fault of their runtime."""
    return bool(host["emulated"] and stack["isolation"] == "virtual-machine")


def _seen(sandbox: Sandbox) -> dict[str, Any]:
    seen, seconds = sandbox.seen, inside.seconds(sandbox.seen)
    found = {
        **{key: seen.get(key) for key in ("kernel", "filesystem")},
        "cpus": len(units.cpu_numbers(seen["cpus"])) if seen.get("cpus") else None,
        "memory": int(seen["memory"]) << 10 if seen.get("memory") else None,
        "boot": sandbox.boot,
        "host_cpu": seconds and sandbox.window.host_cpu(seconds),
    }
    return {key: value for key, value in found.items() if value}


def _prepare(target: storage.Target, stack: Mapping[str, Any]) -> None:
    try:
        target.before_sample(stack)
    except Refusal as error:
        raise SampleFailed(str(error)) from error
