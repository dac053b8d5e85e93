"""The runner: tunes the host, proves each stack of a plan, and measures its cases."""

from __future__ import annotations

import itertools
import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path
from typing import Any, Iterator, Mapping

from . import (
    conditioning,
    files,
    kvm,
    layout,
    network,
    peers,
    precision,
    proof,
    sampling,
    schedule,
    storage,
    survey,
    tuning,
    workloads,
)
from .engines import ENGINES
from .engines.base import Spec
from .errors import Refusal, SampleFailed
from .journal import Journal
from .layout import FORMAT
from .names import case_label
from .process import Finished
from .transcript import Transcript
from .vm import kata
from .workloads import served
from .workloads.trial import Site


class Stopped(BaseException):
    """SIGTERM. No Exception, so that it is never taken for a failed sample."""


def say(line: str) -> None:
    print(" ".join(line.split()), flush=True)


class Runner:
    def __init__(self, plan: Mapping[str, Any], journal: Journal) -> None:
        self.plan = plan
        self.journal = journal
        self.stacks = {stack["name"]: stack for stack in plan["stacks"]}
        self.image = plan["images"].get(layout.STANDARD_IMAGE)
        self.peers: dict[str, peers.Peer] = {}
        self.host: dict[str, Any] = {
            "format": FORMAT,
            "host": plan["host"],
            "state": "running",
            "started_at": files.timestamp(),
            **survey.machine(),
            "pin_set": plan["pin_set"],
            "image": self.image,
            "images": plan["images"],
            "storage": plan["storage"],
            "awaits_reboot": plan["awaits_reboot"],
            "stand_ins": plan["stand_ins"],
            "near_versions": plan["near_versions"],
            "stacks": {},
        }

    def run(self) -> None:
        self.journal.host(self.host)
        try:
            self._call_peers()
            self._prepare_host()
            if self.plan["lends"]:
                self._lend()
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
            kata.sweep()

    def _call_peers(self) -> None:
        """First, and even if no case is left for them: they wait for every host of the run."""
        addresses, own = self.plan["addresses"], self.plan["host"]
        for name in () if self.plan["lends"] else self.plan["peers"]:
            try:
                if name not in addresses:
                    raise Refusal(f"the client {name} has dropped out; see Ansible's error for it")
                self.peers[name] = peers.Peer(
                    name, addresses[name], addresses[own], self.plan["run"]
                )
            except Refusal as error:
                for case in self.plan["cases"]:
                    if workloads.of(case).client(case["params"]) == name:
                        case["skip"] = dict.fromkeys(self.stacks, str(error))

    def _lend(self) -> None:
        cases = {case_label(case): case for case in self.plan["lends"]}

        def client(label: str, address: str, watch: peers.Watcher) -> Finished:
            spec = Spec(self.plan["native"], self.image)
            return served.lend(workloads.of(cases[label]), cases[label], spec, address, watch)

        addresses = self.plan["addresses"]
        others = {name: a for name, a in addresses.items() if name not in self.plan["peers"]}
        self.host["client_of"] = list(others)
        try:
            peers.lend(self.plan["run"], addresses[self.plan["host"]], others, client, say)
        except OSError as error:
            raise Refusal(f"cannot listen as a client ({error}); check testbed_address") from error

    def _prepare_host(self) -> None:
        kata.sweep()
        network.remove()
        if layout.SCRATCH.exists():
            shutil.rmtree(layout.SCRATCH)
        shares_kernel = self.host["system"]["shares_kernel"]
        self.host["tuning"] = tuning.apply(self.plan["tuning"], shares_kernel)
        for name, setting in self.host["tuning"].items():
            say(f"tuning {name}: {setting.get('reason') or setting['wanted']}")
        if self.plan["kvm"]:
            self.host["kvm"] = kvm.status(self.host)
        for name, place in self.plan["storage"].items():
            if place.get("trim") or place.get("precondition"):
                say(f"conditioning {name}")
                try:
                    conditioning.condition(place)
                except SampleFailed as error:
                    raise Refusal(str(error)) from error

    def _obstacle(self, stack: Mapping[str, Any]) -> str | None:
        """What planning or provisioning has found, or the want of KVM."""
        parts = stack["components"].values()
        reasons = [stack["skip"], *(self.plan["unavailable"].get(p["name"]) for p in parts)]
        if stack["needs_kvm"] and "kvm" in self.host:
            reasons.append(self.host["kvm"].get("reason"))
        return next(filter(None, reasons), None)

    def _prove(self, stack: Mapping[str, Any]) -> None:
        name, reason = stack["name"], self._obstacle(stack)
        record = {key: stack[key] for key in ("isolation", "flags", "settings")}
        record["components"] = {role: part["name"] for role, part in stack["components"].items()}
        if not reason:
            reason = self._test(stack, record)
        if not reason and stack["guest"] and ENGINES[stack["engine"]].networked:
            say(f"{name}: checking the guest's network")
            transcript = Transcript(proof.deadline(stack, self.host["emulated"]))
            record["network"] = proof.network(stack, self.image, transcript)
            record["network"]["raw"] = self._raw(f"network-{name}", transcript)
        record.update({"status": "skipped", "reason": reason} if reason else {"status": "proven"})
        self.host["stacks"][name] = record
        say(f"{name}: skipped: {reason}" if reason else f"{name}: proven")

    def _raw(self, name: str, transcript: Transcript) -> str:
        return self.journal.raw(name.replace("/", "-").replace("+", "-"), transcript)

    def _test(self, stack: Mapping[str, Any], record: dict[str, Any]) -> str | None:
        """Add the proof to the stack's record, or return why there is none."""
        name, deadline = stack["name"], proof.deadline(stack, self.host["emulated"])
        attempts = sampling.ATTEMPTS if sampling.is_unsteady(stack, self.host) else 1
        for attempt in range(1, attempts + 1):
            say(f"{name}: starting a test sandbox (deadline {deadline} s)")
            began, transcript = time.monotonic(), Transcript(deadline)
            try:
                record.update(proof.prove(stack, self.image, transcript))
                return None
            except proof.SandboxFailed as error:
                reason = str(error)
            except Refusal as error:
                return str(error)
            finally:
                record.update(seconds=round(time.monotonic() - began, 3), attempts=attempt)
                record["raw"] = self._raw(
                    f"proof-{name}" + f"-{attempt}" * (attempt > 1), transcript
                )
        return reason

    def _skip_reason(self, case: Mapping[str, Any], stack: str) -> str | None:
        reason: str | None = self.host["stacks"][stack].get("reason") or case["skip"].get(stack)
        return reason

    def _measure_all(self) -> None:
        work = []
        for case in self.plan["cases"]:
            stacks = case.get("stacks", self.stacks)
            for stack in stacks:
                reason = self._skip_reason(case, stack)
                if reason:
                    record = sampling.blank(self.host, case, stack, 0)
                    self.journal.sample({**record, "status": "skipped", "reason": reason})
            work.append((case, [s for s in stacks if not self._skip_reason(case, s)]))
        self.host["planned_samples"] = sum(case["repetitions"] * len(s) for case, s in work)
        self.journal.host(self.host)
        forecast = schedule.Forecast(
            [_nominal(case) for case, stacks in work for _ in schedule.blocks(case) for _ in stacks]
        )
        site = Site(self.plan["native"], self.host["hardware"]["cache"], self.peers)
        sampler = sampling.Sampler(self.host, site, self.journal, say)
        for case, stacks in work:
            if stacks:
                self._measure_case(case, stacks, sampler, forecast)
        for name, watch in sampler.watches.items():
            self.host["stacks"][name]["digests_at_end"] = watch.at_end()

    def _blocks(
        self,
        case: Mapping[str, Any],
        values: Mapping[str, Mapping[int, float]],
        forecast: schedule.Forecast,
    ) -> Iterator[int]:
        """The planned blocks, and then more until `values` have the precision that is asked."""
        yield from schedule.blocks(case)
        for block in range(case["repetitions"], case["max_repetitions"]):
            if precision.reached(values, self.plan["baseline"], case["precision"]):
                return
            forecast.add([_nominal(case)] * len(values))
            self.host["planned_samples"] += len(values)
            self.journal.host(self.host)
            yield block

    def _measure_case(
        self,
        case: Mapping[str, Any],
        stacks: list[str],
        sampler: sampling.Sampler,
        forecast: schedule.Forecast,
    ) -> None:
        say(case_label(case))
        target = None
        if case["storage"]:
            workload, params = workloads.of(case), case["params"]
            contents = storage.Contents(
                workload.files(params), workload.file_size(params), case["cache"]
            )
            own_kernel = not self.host["system"]["shares_kernel"]
            target = storage.target(self.plan["storage"][case["storage"]], contents, own_kernel)
        try:
            values: dict[str, dict[int, float]] = {stack: {} for stack in stacks}
            for block in self._blocks(case, values, forecast):
                for stack in schedule.block_order(self.plan["seed"], case, block, stacks):
                    began = time.monotonic()
                    record = sampler.take(case, self.stacks[stack], block, target)
                    metric = record["metrics"].get(workloads.of(case).lead(case["params"]))
                    if metric and block >= 0:
                        values[stack][block] = metric["value"]
                    forecast.record(_nominal(case), time.monotonic() - began)
                    say(
                        f"{forecast.done}/{forecast.total}, {forecast.left()} left: {stack} "
                        f"{'warm-up ' * (block < 0)}{record['status']} {record.get('reason', '')}"
                    )
            for block, stack in itertools.product(range(schedule.profiles(case)), stacks):
                record = sampler.profile(case, self.stacks[stack], block, target)
                say(f"profile of {stack}: {record['status']} {record.get('reason', '')}")
        finally:
            if target:
                target.remove()


def _nominal(case: Mapping[str, Any]) -> float:
    return workloads.of(case).seconds(case["params"])


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Stopped("the runner was stopped by SIGTERM")


def _guard(runner: int) -> None:
    """Wait for the runner, however it ends, passing SIGTERM on to it."""
    signal.signal(signal.SIGTERM, lambda *_: os.kill(runner, signal.SIGTERM))
    os.waitpid(runner, 0)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def main() -> None:
    """Run the plan in the folder that is the only argument.

    There are two processes, so that the tuning is put back even when one of them is killed.
    """
    folder = Path(sys.argv[1])
    os.umask(0o022)
    plan = json.loads((folder / "private/plan.json").read_text())
    runner = os.fork() if plan["tuning"] else 0
    try:
        try:
            if runner:
                _guard(runner)
            else:
                signal.signal(signal.SIGTERM, _stop)
                Runner(plan, Journal(folder / "private/results")).run()
        finally:
            if plan["tuning"]:
                for line in tuning.restore():
                    say(line)
    except (Refusal, Stopped) as error:
        say(f"aborted: {error}")
        sys.exit(1)
