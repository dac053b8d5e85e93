"""summary.json: each cell, and each stack against the baseline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from statistics import mode
from typing import Any

from testbed.config import stand_ins
from testbed.host.common.errors import Refusal
from testbed.host.common.names import unknown
from testbed.host.common.paths import FORMAT

from . import areas, cells, comparisons, gaps, notes, profiles, statistics
from .cells import STATUSES
from .reading import Results
from .samples import Sample
from .study import summary as study
from .study.measured import Measured

_USUAL_BASELINES = ("podman/runc", "docker/runc", "native")


class Analysis:
    """All that is derived from a run's samples. `summary` is the part that is published."""

    def __init__(self, results: Results, baseline: str | None = None) -> None:
        suite, found = results.suite, (sample.stack for sample in results.samples)
        self.results = results
        used = [stand_ins.of(host) for host in results.hosts.values() if host["stacks"]] or [{}]
        planned = (s for each in used for s in stand_ins.in_stacks(suite.get("stacks", []), each))
        self.stacks = list(dict.fromkeys([*planned, *found]))
        if suite and not baseline:
            baseline = mode(stand_ins.in_stack(suite["baseline"], each)[0] for each in used)
        self.baseline = _baseline(baseline, self.stacks)
        self.margin = suite.get("margin") or statistics.MARGIN
        self.cases = cells.group(results.samples, self.stacks)
        self.comparisons = comparisons.compare(self.cases, self.baseline, self.margin)
        self.areas = areas.bases(self.cases, self.comparisons, self.baseline)
        self.profiles = [
            (sample, self._profile(sample)) for sample in results.profiles if not sample.repeated
        ]

    def _profile(self, sample: Sample) -> dict[str, Any]:
        found = {**sample.case.fields, "stack": sample.stack, "status": sample.status}
        found.update({"block": sample.block} if sample.block else {})
        if sample.status != "ok":
            return {**found, "reason": sample.reason}
        folded = self.results.raw(sample, ".folded")
        with self.results.noting_damage():
            shares = profiles.shares(folded, sample.evidence.get("programs", ()))
            file = {"stacks": "/".join(folded.parts[-4:])}
            return {**found, "event": sample.evidence.get("event"), **file, **shares}
        return {**found, "status": "failed", "reason": "its folded stacks are damaged"}

    @cached_property
    def summary(self) -> dict[str, Any]:
        results = self.results
        counts = Counter(sample.status for sample in results.samples)
        return {
            "format": FORMAT,
            "run": results.run["run"] if results.run else None,
            "baseline": self.baseline,
            "margin": self.margin,
            "stacks": self.stacks,
            "counts": {status: counts[status] for status in STATUSES},
            "repeated": dict(Counter(s.status for s in results.samples if s.repeated)),
            "failed_warmups": sum(s.status == "failed" and not s.repeated for s in results.warmup),
            "incomplete": list(_incomplete(results)),
            "damage": results.damage,
            **gaps.of(self.cases, results.hosts),
            "notes": list(notes.of(results, self.baseline, self.comparisons)),
            "areas": areas.records(self.areas),
            "cells": [cell.record() for each in self.cases.values() for cell in each],
            "comparisons": [comparison.record() for comparison in self.comparisons],
            "profiles": [record for _, record in self.profiles],
            **self._study(),
        }

    def _study(self) -> dict[str, Any]:
        run, hosts = self.results.run, self.results.hosts.values()
        if not run or "study" not in run["suite"]:
            return {}
        measuring = (host for host in hosts if "client_of" not in host)
        return study.of(
            run, [Measured(h, run["suite"], self.cases, self.profiles) for h in measuring]
        )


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


def _incomplete(results: Results) -> Iterator[dict[str, str]]:
    taken = Counter(
        s.case.host for s in results.samples if s.status != "skipped" and not s.repeated
    )
    for name in results.run["hosts"] if results.run else results.hosts:
        host = results.hosts.get(name)
        if host is None:
            lost = taken[name] and "its host.json is lost, so samples may be missing unseen"
            reason = lost or "no results; see Ansible's error for this host"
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


def flaws(summary: Mapping[str, Any]) -> list[str]:
    """What is missing from the run's files."""
    return [*summary["damage"], *(f"{e['host']}: {e['reason']}" for e in summary["incomplete"])]


def failure(summary: Mapping[str, Any], strict: bool = False) -> str | None:
    """Why the run has to exit non-zero. `strict` counts what is broken too."""
    # A sample that was taken again counts as its repetition does.
    counts = {key: n - summary["repeated"].get(key, 0) for key, n in summary["counts"].items()}
    reasons = flaws(summary)
    reasons += [f"{counts[s]} sample(s) {s}" for s in ("failed", "rejected") if counts[s]]
    if summary["failed_warmups"]:
        reasons.append(f"{summary['failed_warmups']} warm-up sample(s) failed; see warmup.jsonl")
    if any(profile["status"] != "ok" for profile in summary["profiles"]):
        reasons.append("a profile failed")
    broken = dict.fromkeys(stack for gap in summary.get("broken", ()) for stack in gap["stacks"])
    if strict and broken:
        reasons.append(f"broken, and testbed_strict is set: {', '.join(broken)}")
    if not counts["ok"]:
        reasons.append("nothing was measured")
    return "; ".join(reasons) or None
