"""Deriving summary.json from a run's samples, and deciding whether the run failed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import mode
from typing import Final

from testbed.config import stand_ins
from testbed.host.common.errors import Refusal
from testbed.host.common.names import unknown
from testbed.host.common.paths import FORMAT

from . import areas, cells, comparisons, first_method, gaps, notes, profiles, statistics
from .reading import Results
from .records import IncompleteHost, ProfileOptional, ProfileRecord, Summary
from .samples import STATUSES, Sample
from .study import summary as study
from .study.measured import Measured

METHOD: Final = 2
_USUAL_BASELINES = ("podman/runc", "docker/runc", "native")


class Analysis:
    """Everything that is derived from a run's samples: cells, comparisons, areas and profiles.

    `summary` is the part that is written to summary.json. `baseline` overrides the suite's.
    `method` is the version of the statistics, which only `testbed verify` has reason to choose.
    """

    def __init__(self, results: Results, baseline: str | None = None, method: int = METHOD) -> None:
        suite, found = results.suite, (sample.stack for sample in results.samples)
        self.results, self._method = results, method
        used = [stand_ins.of(host) for host in results.hosts.values() if host["stacks"]] or [{}]
        planned = (s for each in used for s in stand_ins.in_stacks(suite.get("stacks", []), each))
        self.stacks = list(dict.fromkeys([*planned, *found]))
        if suite and not baseline:
            baseline = mode(stand_ins.in_stack(suite["baseline"], each)[0] for each in used)
        self.baseline = _baseline(baseline, self.stacks)
        self.margin = suite.get("margin") or statistics.MARGIN
        self.cases = cells.group(results.samples, self.stacks)
        if method == 1:
            self.cases = first_method.split(self.cases)
            self.comparisons = first_method.compare(self.cases, self.baseline, self.margin)
        else:
            self.comparisons = comparisons.compare(self.cases, self.baseline, self.margin)
        self.areas = areas.bases(self.cases, self.comparisons, self.baseline)
        self.profiles = [
            (sample, self._profile(sample)) for sample in results.profiles if not sample.repeated
        ]

    def _profile(self, sample: Sample) -> ProfileRecord:
        optional: ProfileOptional = {"block": sample.block} if sample.block else {}
        found: ProfileRecord = {
            **sample.case.fields,
            "stack": sample.stack,
            "status": sample.status,
            **optional,
        }
        if sample.status != "ok":
            return {**found, "reason": sample.why_not_ok}
        folded = self.results.raw(sample, ".folded")
        with self.results.noting_damage():
            shares = profiles.shares(folded, sample.evidence.get("programs", ()), self._method)
            return {
                **found,
                "event": sample.evidence.get("event"),
                "stacks": "/".join(folded.parts[-4:]),
                **shares,
            }
        return {**found, "status": "failed", "reason": "its folded stacks are damaged"}

    @cached_property
    def summary(self) -> Summary:
        """The content of summary.json."""
        results, run = self.results, self.results.run
        missing = gaps.of(self.cases, results.hosts)
        summary: Summary = {
            "format": FORMAT,
            "method": METHOD,
            "run": run["run"] if run else None,
            "baseline": self.baseline,
            "margin": self.margin,
            "stacks": self.stacks,
            "counts": cells.count_statuses(results.samples),
            "repeated": dict(Counter(s.status for s in results.samples if s.repeated)),
            "failed_warmups": sum(s.status == "failed" and not s.repeated for s in results.warmup),
            "incomplete": list(_incomplete(results)),
            "damage": results.damage,
            "broken": missing.broken,
            "cannot_run": missing.cannot_run,
            "notes": list(notes.of(results, self.baseline, self.comparisons, self._method)),
            "areas": areas.records(self.areas),
            "cells": [cell.record() for each in self.cases.values() for cell in each],
            "comparisons": [comparison.record() for comparison in self.comparisons],
            "profiles": [record for _, record in self.profiles],
        }
        if self._method == 1:
            first_method.remove_later_keys(summary)
        if not run or "study" not in run["suite"]:
            return summary
        measured = [
            Measured(host, run["suite"], self.cases, self.profiles)
            for host in results.hosts.values()
            if "client_of" not in host
        ]
        return {**summary, **study.of(run, measured, self._method)}


def _baseline(name: str | None, stacks: Sequence[str]) -> str:
    if not stacks:
        raise Refusal("there are no samples to summarize")
    if name is None:
        name = next((usual for usual in _USUAL_BASELINES if usual in stacks), None)
    if name is None and len(stacks) > 1:
        raise Refusal(f"choose one of {', '.join(stacks)} with --baseline")
    if name is not None and name not in stacks:
        raise Refusal(f"--baseline: {unknown('stack', name, stacks)}")
    return name or stacks[0]


def _incomplete(results: Results) -> Iterator[IncompleteHost]:
    taken = Counter(
        s.case.host for s in results.samples if s.status != "skipped" and not s.repeated
    )
    for name in results.run["hosts"] if results.run else results.hosts:
        host = results.hosts.get(name)
        if host is None and taken[name]:
            reason = "its host.json is lost, so there is no way to check for missing samples"
        elif host is None:
            reason = "no results; see Ansible's error for this host"
        elif host["state"] != "finished" or taken[name] != host["planned_samples"]:
            causes = {
                "running": "the runner was killed",
                "finished": f"hosts/{name}/samples.jsonl was cut or changed",
            }
            cause = host.get("reason") or causes.get(host["state"], "the runner gave up")
            reason = f"{taken[name]} of {host.get('planned_samples', 'its')} samples: {cause}"
        else:
            continue
        yield {"host": name, "reason": reason}


def flaws(summary: Summary) -> list[str]:
    """List a run's damaged files and incomplete hosts, with one message for each."""
    return [*summary["damage"], *(f"{e['host']}: {e['reason']}" for e in summary["incomplete"])]


def failure(summary: Summary, strict: bool = False) -> str | None:
    """Return why a run counts as failed, or None. With `strict`, a broken stack fails it too."""
    # A sample that was taken again does not count; the one that replaced it does.
    counts = {s: summary["counts"][s] - summary["repeated"].get(s, 0) for s in STATUSES}
    reasons = flaws(summary)
    reasons += [f"{counts[s]} sample(s) {s}" for s in ("failed", "rejected") if counts[s]]
    if summary["failed_warmups"]:
        reasons.append(f"{summary['failed_warmups']} warm-up sample(s) failed; see warmup.jsonl")
    if any(profile["status"] == "failed" for profile in summary["profiles"]):
        reasons.append("a profile failed")
    broken = dict.fromkeys(stack for gap in summary.get("broken", ()) for stack in gap["stacks"])
    if strict and broken:
        reasons.append(f"broken, and testbed_strict is set: {', '.join(broken)}")
    if not counts["ok"]:
        reasons.append("nothing was measured")
    return "; ".join(reasons) or None
