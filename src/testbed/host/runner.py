"""The runner: proves each stack of a plan, then measures its cases block by block."""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from pathlib import Path
from typing import Any, Mapping

from . import files, proof, schedule, storage, survey
from .engines.base import Spec
from .errors import InvalidResult, Refusal, SampleFailed
from .journal import Journal
from .layout import FORMAT
from .names import case_label
from .transcript import Transcript
from .workloads import WORKLOADS
from .workloads.base import Trial


class Stopped(BaseException):
    """SIGTERM. No Exception, so that it is never taken for a failed sample."""


def say(line: str) -> None:
    print(" ".join(line.split()), flush=True)


class Runner:
    def __init__(self, plan: Mapping[str, Any], journal: Journal) -> None:
        self.plan = plan
        self.journal = journal
        self.stacks = {stack["name"]: stack for stack in plan["stacks"]}
        self.host: dict[str, Any] = {
            "format": FORMAT,
            "host": plan["host"],
            "state": "running",
            "started_at": files.timestamp(),
            **survey.machine(),
            "pin_set": plan["pin_set"],
            "image": plan["image"],
            "storage": plan["storage"],
            "stacks": {},
        }

    def run(self) -> None:
        self.journal.host(self.host)
        try:
            for stack in self.stacks.values():
                self._prove(stack)
            self._measure_all()
            self.host["state"] = "finished"
        except BaseException as error:
            reason = str(error) if isinstance(error, (Refusal, Stopped)) else repr(error)
            self.host.update(state="aborted", reason=reason)
            raise
        finally:
            self.journal.host({**self.host, "ended_at": files.timestamp()})

    def _prove(self, stack: Mapping[str, Any]) -> None:
        name, reason = stack["name"], stack["skip"] or _unavailable(stack, self.plan)
        record: dict[str, Any] = {"isolation": stack["isolation"], "flags": stack["flags"]}
        if not reason:
            deadline = proof.DEADLINE_EMULATED if self.host["emulated"] else proof.DEADLINE
            say(f"{name}: starting a test sandbox (deadline {deadline} s)")
            began, transcript = time.monotonic(), Transcript(deadline)
            try:
                record.update(proof.prove(stack, self.plan["image"], transcript))
            except Refusal as error:
                reason = str(error)
            record["seconds"] = round(time.monotonic() - began, 3)
            record["raw"] = self.journal.raw(f"proof-{name.replace('/', '-')}", transcript)
        record.update({"status": "skipped", "reason": reason} if reason else {"status": "proven"})
        self.host["stacks"][name] = record
        say(f"{name}: skipped: {reason}" if reason else f"{name}: proven")

    def _skip_reason(self, case: Mapping[str, Any], stack: str) -> str | None:
        reason: str | None = self.host["stacks"][stack].get("reason") or case["skip"].get(stack)
        return reason

    def _measure_all(self) -> None:
        work = []
        for case in self.plan["cases"]:
            for stack in self.stacks:
                reason = self._skip_reason(case, stack)
                if reason:
                    skipped = {"status": "skipped", "reason": reason}
                    self.journal.sample({**self._record(case, stack, 0), **skipped})
            work.append((case, [s for s in self.stacks if not self._skip_reason(case, s)]))
        self.host["planned_samples"] = sum(case["repetitions"] * len(s) for case, s in work)
        self.journal.host(self.host)
        forecast = schedule.Forecast(
            [_nominal(case) for case, stacks in work for _ in schedule.blocks(case) for _ in stacks]
        )
        for case, stacks in work:
            if stacks:
                self._measure_case(case, stacks, forecast)

    def _measure_case(
        self, case: Mapping[str, Any], stacks: list[str], forecast: schedule.Forecast
    ) -> None:
        say(case_label(case))
        target = None
        if case["storage"]:
            size = WORKLOADS[case["workload"]].file_size(case["params"])
            target = storage.target(self.plan["storage"][case["storage"]], size, case["cache"])
        try:
            for block in schedule.blocks(case):
                for stack in schedule.block_order(self.plan["seed"], case, block, stacks):
                    began = time.monotonic()
                    record = self._sample(case, stack, block, target, f"{forecast.done + 1:06}")
                    self.journal.sample(record)
                    forecast.record(_nominal(case), time.monotonic() - began)
                    say(
                        f"{forecast.done}/{forecast.total}, {forecast.left()} left: {stack} "
                        f"{'warm-up ' * (block < 0)}{record['status']} {record.get('reason', '')}"
                    )
        finally:
            if target:
                target.remove()

    def _record(self, case: Mapping[str, Any], stack: str, block: int) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "host": self.plan["host"],
            "stack": stack,
            **{key: case[key] for key in ("workload", "params", "storage", "cache", "resources")},
            "block": block,
            "started_at": files.timestamp(),
            "status": "ok",
            "flags": [],
            "metrics": {},
        }

    def _sample(
        self,
        case: Mapping[str, Any],
        stack: str,
        block: int,
        target: storage.Target | None,
        name: str,
    ) -> dict[str, Any]:
        record = self._record(case, stack, block)
        place = (target.bind, target.tmpfs) if target else (None, None)
        spec = Spec(self.stacks[stack], self.plan["image"], case["resources"], *place)
        trial = Trial(spec, case["params"], Transcript(case["timeout"]), target)
        try:
            if target:
                target.before_sample(spec.stack)
                # The deadline is the sandbox's; preparing a large file does not count against it.
                trial.transcript = Transcript(case["timeout"])
            record["metrics"] = WORKLOADS[case["workload"]].measure(trial)
            record["flags"] = trial.flags + ["emulated"] * self.host["emulated"]
        except (SampleFailed, OSError) as error:
            record.update(status="failed", reason=str(error))
        except InvalidResult as error:
            record.update(status="rejected", reason=str(error))
        seen = trial.sandboxes[0].seen if trial.sandboxes else {}
        inside = {key: seen[key] for key in ("kernel", "filesystem") if key in seen}
        record["evidence"] = {**inside, **trial.evidence}
        record["raw"] = self.journal.raw(name, trial.transcript)
        return record


def _nominal(case: Mapping[str, Any]) -> float:
    return WORKLOADS[case["workload"]].seconds(case["params"])


def _unavailable(stack: Mapping[str, Any], plan: Mapping[str, Any]) -> str | None:
    """Why provisioning could not supply a part of the stack."""
    reasons: Mapping[str, str] = plan["unavailable"]
    return reasons.get(stack["engine"]) or reasons.get(stack["component"])


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Stopped("the runner was stopped by SIGTERM")


def main() -> None:
    """Run the plan in the folder that is the only argument."""
    folder = Path(sys.argv[1])
    os.umask(0o022)
    signal.signal(signal.SIGTERM, _stop)
    plan = json.loads((folder / "private/plan.json").read_text())
    try:
        Runner(plan, Journal(folder / "private/results")).run()
    except (Refusal, Stopped) as error:
        say(f"aborted: {error}")
        sys.exit(1)
