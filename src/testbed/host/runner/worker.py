"""The runner: tunes the host, proves each stack of a plan, and measures its cases."""

from __future__ import annotations

import errno
import signal
import sys
import time
from pathlib import Path
from typing import Any, Mapping

from .. import survey, workloads
from ..common import files, paths
from ..common.errors import Refusal, SampleFailed, Unavailable
from ..common.names import case_label
from ..common.paths import FORMAT
from ..common.process import Finished
from ..common.transcript import Transcript
from ..engines import ENGINES
from ..engines.base import Spec
from ..linux import kvm, tuning
from ..state import runs
from ..state.journal import Journal
from ..workloads import remote_client, served
from ..workloads.trial import Site
from . import cleanup, conditioning, drift, proof, sampling, skipping
from .measuring import Measurement
from .skipping import Skip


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
        self.image = plan["images"].get(paths.STANDARD_IMAGE)
        self.peers: dict[str, remote_client.Peer] = {}
        self.reasons = skipping.Reasons()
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
            "unavailable": plan["unavailable"],
            "stacks": {},
        }
        before = journal.read_host()
        if before:
            resumed = [*before.get("resumed_at", ()), self.host["started_at"]]
            kept = ("started_at", "stacks", "planned_samples")
            self.host.update({k: before[k] for k in kept if k in before}, resumed_at=resumed)
            self.host["image"] = self.image or before["image"]
            self.host["images"] = {**before["images"], **plan["images"]}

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
            self._prove_all()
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
            for line in cleanup.remove(self.plan):
                say(line)
            if self.plan["tuning"]:
                for line in tuning.restore():
                    say(line)
        except Refusal as error:
            # A host that stays tuned must not pass for one that is in order.
            reasons = filter(None, [self.host.get("reason"), str(error)])
            self.host.update(state="aborted", reason="; ".join(reasons))
            raise
        finally:
            self.journal.host({**self.host, "ended_at": files.timestamp()})

    def _call_peers(self) -> None:
        """First, and even if no case is left for them: they wait for every host of the run."""
        addresses, own = self.plan["addresses"], self.plan["host"]
        for name in () if self.plan["lends"] else self.plan["peers"]:
            try:
                if name not in addresses:
                    raise Refusal(f"the client {name} has dropped out; see Ansible's error for it")
                self.peers[name] = remote_client.Peer(
                    name, addresses[name], addresses[own], self.plan["run"]
                )
            except Refusal as error:
                for case in self.plan["cases"]:
                    if workloads.of(case).client(case["params"]) == name:
                        case["broken"] = str(error)

    def _lend(self) -> None:
        cases = {case_label(case): case for case in self.plan["lends"]}
        skip = skipping.of_stack(self.plan["native"], self.plan["unavailable"])

        def client(label: str, address: str, watch: remote_client.Watcher) -> Finished:
            if skip:
                return Finished([], aborted=skip.reason)
            spec = Spec(self.plan["native"], self.image)
            return served.lend(workloads.of(cases[label]), cases[label], spec, address, watch)

        addresses = self.plan["addresses"]
        others = {name: a for name, a in addresses.items() if name not in self.plan["peers"]}
        self.host["client_of"] = list(others)
        try:
            remote_client.lend(self.plan["run"], addresses[self.plan["host"]], others, client, say)
        except OSError as error:
            raise Refusal(f"cannot listen as a client ({error}); check testbed_address") from error

    def _prepare_host(self) -> None:
        cleanup.remove_shared()
        shares_kernel = self.host["system"]["shares_kernel"]
        self.host["tuning"] = tuning.apply(self.plan["tuning"], shares_kernel)
        survey.refresh_tuned(self.host)
        for name, setting in self.host["tuning"].items():
            if "reason" not in setting:
                say(f"tuning {name}: {setting['wanted']}")
        for line in tuning.not_applied(self.host["tuning"]):
            say(line)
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

    def _known_skip(self, stack: Mapping[str, Any]) -> Skip | None:
        """Why the stack needs no proof. In a resumed run, a limit of the host stays one."""
        before = self.host["stacks"].get(stack["name"], {})
        if "reason" in before and not before.get("broken"):
            return Skip(before["reason"], False)
        no_kvm = self.host.get("kvm", {}).get("reason")
        return skipping.of_stack(stack, self.plan["unavailable"], no_kvm)

    def _prove_all(self) -> None:
        known = {name: self._known_skip(stack) for name, stack in self.stacks.items()}
        for line in skipping.announce((name, skip) for name, skip in known.items() if skip):
            say(line)
        for name, stack in self.stacks.items():
            if self.host["stacks"].get(name, {}).get("status") == "proven":
                self._prove_again(stack, known[name])
            else:
                self._prove(stack, known[name])

    def _prove(self, stack: Mapping[str, Any], known: Skip | None) -> None:
        name = stack["name"]
        record = {key: stack[key] for key in ("isolation", "flags", "settings")}
        record["components"] = {role: part["name"] for role, part in stack["components"].items()}
        if stack["guest"]:
            record["guest"] = stack["guest"]
        skip = known or self._test(stack, record)
        if not skip and stack["guest"] and ENGINES[stack["engine"]].networked:
            say(f"{name}: checking the guest's network")
            transcript = Transcript(proof.deadline(stack, self.host["emulated"]))
            record["network"] = proof.network(stack, self.image, transcript)
            record["network"]["raw"] = self._raw(f"network-{name}", transcript)
        if not skip and name in self.host["stacks"]:
            record["was_broken"] = True
        record.update(skip.record() if skip else {"status": "proven"})
        self.host["stacks"][name] = record
        if not skip:
            say(f"{name}: proven")
        elif not known:
            say(skipping.line([name], skip._replace(reason=self.reasons.once(name, skip.reason))))

    def _prove_again(self, stack: Mapping[str, Any], known: Skip | None) -> None:
        """A resumed run goes on with the very programs that it began with, or not at all."""
        name = stack["name"]
        record: dict[str, Any] = {}
        skip = known or self._test(stack, record)
        if skip:
            raise Refusal(f"{name} cannot be resumed: {skip.reason}")
        if drift.proven(record) != drift.proven(self.host["stacks"][name]):
            raise Refusal(
                f"{name} cannot be resumed: its programs have changed; put them back, or start a "
                "new run"
            )
        say(f"{name}: proven")

    def _raw(self, name: str, transcript: Transcript) -> str:
        if "resumed_at" in self.host:
            name += f"-resumed-{len(self.host['resumed_at'])}"
        return self.journal.raw(name.replace("/", "-").replace("+", "-"), transcript)

    def _test(self, stack: Mapping[str, Any], record: dict[str, Any]) -> Skip | None:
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
                return Skip(str(error), broken=not isinstance(error, Unavailable))
            finally:
                record.update(seconds=round(time.monotonic() - began, 3), attempts=attempt)
                record["raw"] = self._raw(
                    f"proof-{name}" + f"-{attempt}" * (attempt > 1), transcript
                )
        return Skip(reason, True)


def _reason(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk under {paths.STATE} is full; make room there"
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
