"""summary.json: each cell, and each stack against the baseline."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from testbed.host.errors import Refusal
from testbed.host.layout import FORMAT
from testbed.host.names import case_label, unknown

from . import profiles, statistics
from .notes import notes
from .reading import CASE_KEYS, Results, Sample, case_key

STATUSES = ("ok", "failed", "rejected", "skipped")
CPU_TIMES = ("user", "system", "iowait", "softirq", "guest")
_USUAL_BASELINES = ("podman/runc", "docker/runc", "native")


def summarize(results: Results, baseline: str | None = None) -> dict[str, Any]:
    suite = results.run["suite"] if results.run else {}
    found = (sample["stack"] for sample in results.samples)
    stacks = list(dict.fromkeys([*suite.get("stacks", []), *found]))
    baseline = _baseline(baseline or suite.get("baseline"), stacks)
    cases: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in results.samples:
        cases[case_key(sample)][sample["stack"]].append(sample)
    cells = []
    comparisons: list[_Estimate] = []
    for case in cases.values():
        _check_units(case)
        for stack in (stack for stack in stacks if stack in case):
            cells.append(_cell(case[stack]))
            if stack != baseline:
                comparisons += _comparisons(case[stack], case.get(baseline, []))
    _judge(comparisons)
    counts = Counter(sample["status"] for sample in results.samples)
    return {
        "format": FORMAT,
        "run": results.run["run"] if results.run else None,
        "baseline": baseline,
        "stacks": stacks,
        "counts": {status: counts[status] for status in STATUSES},
        "repeated": dict(Counter(s["status"] for s in results.samples if "repeated" in s)),
        "failed_warmups": sum(
            s["status"] == "failed" and "repeated" not in s for s in results.warmup
        ),
        "incomplete": list(_incomplete(results)),
        "notes": list(notes(results, baseline)),
        "cells": cells,
        "comparisons": [comparison for comparison, _ in comparisons],
        "profiles": [_profile(record, folded) for record, folded in results.profiles],
    }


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


def _ok(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample["status"] == "ok"]


def _check_units(case: Mapping[str, list[Sample]]) -> None:
    kinds: dict[str, tuple[str, str]] = {}
    for sample in (sample for samples in case.values() for sample in _ok(samples)):
        for name, metric in sample["metrics"].items():
            kind = (metric["unit"], metric["better"])
            if kinds.setdefault(name, kind) != kind:
                raise Refusal(
                    f"{case_label(sample)}: {name} is both {kinds[name]} and {kind}, "
                    "which cannot be compared; bring the samples to one unit"
                )


def _identity(sample: Sample) -> dict[str, Any]:
    return {key: sample[key] for key in (*CASE_KEYS, "stack")}


def _metrics(samples: Sequence[Sample]) -> dict[str, dict[str, Any]]:
    """Each metric's unit and direction, and its values by block."""
    found: dict[str, dict[str, Any]] = {}
    for sample in _ok(samples):
        for name, metric in sample["metrics"].items():
            blank = {"unit": metric["unit"], "better": metric["better"], "values": {}}
            found.setdefault(name, blank)["values"][sample["block"]] = metric["value"]
    return found


def _flags(samples: Sequence[Sample]) -> list[str]:
    return sorted({flag for sample in _ok(samples) for flag in sample["flags"]})


def _cell(samples: Sequence[Sample]) -> dict[str, Any]:
    counts = Counter(sample["status"] for sample in samples)
    metrics = _metrics(samples)
    for metric in metrics.values():
        metric.update(statistics.describe(list(metric.pop("values").values())))
    return {
        **_identity(samples[0]),
        "status": next(status for status in STATUSES if counts[status]),
        "counts": {status: counts[status] for status in STATUSES},
        "reasons": list(dict.fromkeys(s["reason"] for s in samples if s["status"] != "ok")),
        "flags": _flags(samples),
        "metrics": metrics,
        **_host_cpu(samples),
    }


def _host_cpu(samples: Sequence[Sample]) -> dict[str, Any]:
    windows = [
        s["evidence"]["host_cpu"] for s in _ok(samples) if "host_cpu" in s.get("evidence", {})
    ]
    means = {
        key: round(sum(w[key] for w in windows) / len(windows), 1) for key in CPU_TIMES if windows
    }
    return {"host_cpu": means} if means else {}


def _profile(record: Sample, folded: Path) -> dict[str, Any]:
    found = {**_identity(record), "status": record["status"]}
    if record["status"] != "ok":
        return {**found, "reason": record["reason"]}
    event, programs = (record["evidence"][key] for key in ("event", "programs"))
    stacks = "/".join(folded.parts[-4:])
    return {**found, "event": event, "stacks": stacks, **profiles.shares(folded, programs)}


_Estimate = tuple[dict[str, Any], statistics.Ratio]


def _comparisons(samples: Sequence[Sample], base: Sequence[Sample]) -> Iterator[_Estimate]:
    theirs = _metrics(base)
    for name, metric in _metrics(samples).items():
        others = theirs.get(name, {"values": {}})["values"]
        pairs = [(v, others[block]) for block, v in metric["values"].items() if block in others]
        if not pairs or min(min(pair) for pair in pairs) <= 0:
            continue
        estimate = statistics.ratio(pairs)
        comparison = {
            **_identity(samples[0]),
            "baseline": base[0]["stack"],
            "metric": name,
            "better": metric["better"],
            "pairs": len(pairs),
            "ratio": estimate.value,
            "low": estimate.low,
            "high": estimate.high,
            "verdict": "inconclusive",
            "flags": _flags([*samples, *base]),
        }
        note = _reservation(samples, base, len(pairs))
        yield ({**comparison, "note": note} if note else comparison), estimate


def _reservation(samples: Sequence[Sample], base: Sequence[Sample], pairs: int) -> str | None:
    """Why a comparison gets no verdict, whatever its numbers say."""
    if pairs < statistics.LEAST_PAIRS:
        return f"fewer than {statistics.LEAST_PAIRS} blocks"
    cached = [{"host-cached" in s["flags"] for s in _ok(side)} for side in (samples, base)]
    if any(len(side) > 1 for side in cached):
        return "only some samples of a cell came from a cache"
    params, flags = samples[0]["params"], _flags([*samples, *base])
    if "mismatch" in flags:
        return "a side saw other resources or another filesystem than the suite asked for"
    if "not-evicted" in flags:
        return "a cold cache was asked, and one side kept the file cached"
    if ("not-direct" in _flags(samples)) != ("not-direct" in _flags(base)):
        return "direct I/O was asked, and one side went through the host's cache"
    if "memory" in (samples[0]["resources"] or {}) and cached[0] != cached[1]:
        return "memory was limited, and one side had a cache outside that limit"
    if params.get("direct") or params.get("fsync"):
        if "host-cached" in flags:
            return "direct or synced I/O was asked, and a side did not reach the device"
        if "cache-unknown" in flags:
            return "direct or synced I/O was asked, and nothing shows that it reached the device"
    return None


def _judge(comparisons: Sequence[_Estimate]) -> None:
    tested = [(c, estimate) for c, estimate in comparisons if "note" not in c]
    real = statistics.discoveries([estimate.p for _, estimate in tested if estimate.p is not None])
    for (comparison, estimate), differs in zip(tested, real, strict=True):
        comparison["verdict"] = statistics.verdict(estimate, differs, comparison["better"])


def _incomplete(results: Results) -> Iterator[dict[str, str]]:
    taken = Counter(
        s["host"] for s in results.samples if s["status"] != "skipped" and "repeated" not in s
    )
    for name in results.run["hosts"] if results.run else []:
        host = results.hosts.get(name)
        if host is None:
            reason = "no results; see Ansible's error for this host"
        elif host["state"] != "finished" or taken[name] != host["planned_samples"]:
            causes = {"running": "the runner was killed", "finished": "samples.jsonl was changed"}
            cause = host.get("reason") or causes[host["state"]]
            reason = f"{taken[name]} of {host.get('planned_samples', 'its')} samples: {cause}"
        else:
            continue
        yield {"host": name, "reason": reason}


def failure(summary: Mapping[str, Any]) -> str | None:
    """Why the run has to exit non-zero."""
    # A sample that was taken again counts as its repetition does.
    counts = {key: n - summary["repeated"].get(key, 0) for key, n in summary["counts"].items()}
    reasons = [f"{entry['host']}: {entry['reason']}" for entry in summary["incomplete"]]
    reasons += [f"{counts[s]} sample(s) {s}" for s in ("failed", "rejected") if counts[s]]
    if summary["failed_warmups"]:
        reasons.append(f"{summary['failed_warmups']} warm-up sample(s) failed; see warmup.jsonl")
    if any(profile["status"] != "ok" for profile in summary["profiles"]):
        reasons.append("a profile failed")
    if not counts["ok"]:
        reasons.append("nothing was measured")
    return "; ".join(reasons) or None
