"""The runner: tunes the host, proves each stack of a plan, and measures its cases."""

from __future__ import annotations

import errno
import signal
import sys
import time
from pathlib import Path
from typing import Any, Mapping

from . import (
    conditioning,
    drift,
    files,
    kvm,
    layout,
    leftovers,
    peers,
    proof,
    runs,
    sampling,
    survey,
    tuning,
    workloads,
)
from .engines import ENGINES
from .engines.base import Spec
from .errors import Refusal, SampleFailed
from .journal import Journal
from .layout import FORMAT
from .measuring import Measurement
from .names import case_label
from .process import Finished
from .transcript import Transcript
from .workloads import served
from .workloads.trial import Site


class Stopped(BaseException):
    """SIGTERM. No Exception, so that it is never taken for a failed sample."""


def say(line: str) -> None:
    print(" ".join(line.split()), flush=True)


def _progress(line: str) -> None:
    """An error in a sandbox's cleaning up may have taken the place of `Stopped`."""
    say(line)
    if signal.getsignal(signal.SIGTERM) is signal.SIG_IGN:
        _stop()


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
        before = journal.read_host()
        if before:
            resumed = [*before.get("resumed_at", ()), self.host["started_at"]]
            kept = ("started_at", "stacks", "planned_samples")
            self.host.update({k: before[k] for k in kept if k in before}, resumed_at=resumed)

    def run(self) -> None:
        try:
            self.journal.open()
            self.journal.host(self.host)
            signal.signal(signal.SIGTERM, _stop)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
            self._call_peers()
            self._prepare_host()
            if self.plan["lends"]:
                self._lend()
            for stack in self.stacks.values():
                self._prove(stack)
            site = Site(self.plan["native"], self.host["hardware"]["cache"], self.peers)
            Measurement(self.plan, self.host, site, self.journal, _progress).run()
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            self.host["state"] = "finished"
        except BaseException as error:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            self.host.update(state="aborted", reason=_reason(error))
            if isinstance(error, OSError):
                raise Refusal(self.host["reason"]) from error
            raise
        finally:
            self._close()
        say("finished")

    def _close(self) -> None:
        """The state comes last: a run that is still `running` is yet to be cleaned up."""
        self.journal.release()
        self.journal.mend()
        try:
            said = leftovers.remove(self.plan)
            for line in said + (tuning.restore() if self.plan["tuning"] else []):
                say(line)
        finally:
            self.journal.host({**self.host, "ended_at": files.timestamp()})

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
        leftovers.remove_shared()
        shares_kernel = self.host["system"]["shares_kernel"]
        self.host["tuning"] = tuning.apply(self.plan["tuning"], shares_kernel)
        for name, setting in self.host["tuning"].items():
            say(f"tuning {name}: {setting.get('reason') or setting['wanted']}")
        if self.plan["kvm"]:
            self.host["kvm"] = kvm.status(self.host)
        # Not again for a run that has begun to measure.
        for name, place in () if "planned_samples" in self.host else self.plan["storage"].items():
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
        if name in self.host["stacks"]:
            self._prove_again(stack, self.host["stacks"][name])
            return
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

    def _prove_again(self, stack: Mapping[str, Any], before: Mapping[str, Any]) -> None:
        """A resumed run goes on with the very programs that it began with, or not at all."""
        name = stack["name"]
        record: dict[str, Any] = {}
        if before["status"] == "proven":
            reason = self._obstacle(stack) or self._test(stack, record)
            if not reason and drift.proven(record) != drift.proven(before):
                reason = "its programs have changed; put them back, or start a new run"
            if reason:
                raise Refusal(f"{name} cannot be resumed: {reason}")
        say(f"{name}: skipped: {before['reason']}" if "reason" in before else f"{name}: proven")

    def _raw(self, name: str, transcript: Transcript) -> str:
        if "resumed_at" in self.host:
            name += f"-resumed-{len(self.host['resumed_at'])}"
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


def _reason(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk under {layout.STATE} is full; make room there"
    return str(error) if isinstance(error, (Refusal, Stopped)) else repr(error)


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Stopped("the runner was stopped by SIGTERM")


def main() -> None:
    """Run the plan in the folder that is the only argument."""
    folder = Path(sys.argv[1])
    try:
        Runner(runs.orders(folder), runs.journal(folder)).run()
    except (Refusal, Stopped) as error:
        say(f"aborted: {error}")
        sys.exit(1)
