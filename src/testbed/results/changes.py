"""`testbed compare`: what differs between two runs, and which cells have moved."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from testbed.host.common.errors import Refusal
from testbed.host.workloads import WORKLOADS

from . import statistics
from .cells import Cell
from .reading import governor_in_force
from .samples import case_key
from .statistics import Estimate
from .summary import Analysis

_SAME_CASE = ("workload", "params", "storage", "cache", "resources")
_OF_A_STACK = ("platform", "flags", "settings", "kernel")
# Earlier releases did not record these.
_NEWER_OF_A_STACK = ("storage_driver", "apparmor", "guest")
_NOTHING = {"regression": False, "changed": (), "cells": (), "lost": (), "untested": ()}


def _flat(value: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, each in value.items():
            yield from _flat(each, f"{prefix}.{key}".lstrip("."))
    else:
        yield prefix, value


def _packages(analysis: Analysis, digest: str | None) -> Mapping[str, str]:
    images = analysis.results.run["images"].values() if analysis.results.run else ()
    return next((image.get("packages", {}) for image in images if image["digest"] == digest), {})


def _in_both(
    record: Mapping[str, Any], other: Mapping[str, Any], keys: Iterable[str]
) -> dict[str, Any]:
    """A fact that only one of two runs has recorded is no change."""
    return {key: record[key] for key in keys if key in record and key in other}


def _setup(analysis: Analysis, name: str, other: Mapping[str, Any] | None) -> dict[str, Any]:
    """The facts of a host, to compare with those of `other`, the host.json of another run."""
    host, run = analysis.results.hosts.get(name), analysis.results.run
    if not host or not run or not other:
        return {}
    facts: dict[str, Any] = {
        part: _in_both(host[part], other[part], host[part])
        for part in ("hardware", "system", "kernel")
    }
    if "governor" in facts["hardware"]:
        facts["hardware"]["governor"] = governor_in_force(host)
    facts.update(pin_set=host["pin_set"], emulated=host["emulated"])
    facts.update(testbed=run["version"], image=_packages(analysis, host["image"]))
    facts["tuning"] = {k: v.get("reason") or v["wanted"] for k, v in host.get("tuning", {}).items()}
    facts["storage"] = {
        key: {fact: place.get(fact) for fact in ("source", "fstype")}
        for key, place in host["storage"].items()
    }
    for key, place in host["storage"].items():
        facts["storage"][key].update(_in_both(place, other["storage"].get(key, {}), ["drives"]))
    for stack, proof in host["stacks"].items():
        facts[stack] = {key: proof[key] for key in _OF_A_STACK if key in proof}
        facts[stack].update(_in_both(proof, other["stacks"].get(stack, {}), _NEWER_OF_A_STACK))
        for part in ("engine", "runtime"):
            facts[stack][part] = {k: v for k, v in proof.get(part, {}).items() if k != "path"}
    return dict(_flat(facts, ""))


def _hosts(before: Analysis, after: Analysis) -> dict[str, str]:
    """Each earlier host's name in the later run. Two lone hosts are a pair under any names."""
    old, new = ([*dict.fromkeys(case.host for case in run.cases)] for run in (before, after))
    if len(old) == len(new) == 1:
        return {old[0]: new[0]}
    return {name: name for name in old}


def _logs(run: Analysis, cell: Cell, metric: str, relative: bool) -> Estimate | None:
    values = cell.values(metric)
    base = dict.fromkeys(values, 1.0)
    if relative:
        cells = [c for c in run.cases[cell.case] if c.stack == run.baseline != cell.stack]
        base = cells[0].values(metric) if len(cells) == 1 else {}
    pairs = [(value, base[block]) for block, value in values.items() if block in base]
    return statistics.paired(pairs) if pairs and min(map(min, pairs)) > 0 else None


def _other_tool(before: Analysis, old: Cell, after: Analysis, new: Cell) -> str | None:
    images = [cell.case.fields["image"] for cell in (old, new)]
    workload = WORKLOADS.get(old.case.fields["workload"])
    if not workload:
        name = old.case.fields["workload"]
        return None if before.results.own(name) == after.results.own(name) else "another command"
    was, now = _packages(before, images[0]), _packages(after, images[1])
    for package in workload.packages:
        # Without Debian's own revision.
        if was.get(package, "").rsplit("-", 1)[0] != now.get(package, "").rsplit("-", 1)[0]:
            return f"another release of {package}"
    return None


def _obstacle(before: Analysis, old: Cell, after: Analysis, new: Cell) -> str | None:
    if old.split or new.split or old.cache_flags != new.cache_flags:
        return "other samples came from a cache"
    if "mismatch" in (*old.flags, *new.flags):
        return "a run saw other resources than the suite asked for"
    if min(len(old.ok), len(new.ok)) < statistics.LEAST_PAIRS:
        return f"fewer than {statistics.LEAST_PAIRS} samples"
    return _other_tool(before, old, after, new)


def _loss(old: Cell, new: Cell) -> str | None:
    """What has got worse, and has no ratio to show it."""
    was, now = (
        [s.reason for s in c.samples if s.status != "ok" and not s.repeated] for c in (old, new)
    )
    if not new.ok or len(now) > len(was):
        return (
            f"{len(new.ok)} of {len(new.samples)} samples are ok: {(now or ['none is left'])[-1]}"
        )
    for metric, (_, better) in old.case.kinds.items():
        first, second = ([*cell.values(metric).values()] for cell in (old, new))
        if first and not second and metric == old.case.headline:
            return f"{metric} is no longer measured ({', '.join(new.flags) or 'no flag'})"
        if first and second and min(first + second) <= 0:
            fell = max(second) < min(first) if better == "higher" else min(second) > max(first)
            if fell:
                return f"{metric} was {first[0]:g}, and is worse in every sample: {second[0]:g}"
    return None


def _key(host: str, cell: Cell) -> tuple[str, str, str]:
    """The reserve follows the host's memory, and is no part of what is measured."""
    params = {k: v for k, v in cell.case.fields["params"].items() if k != "reserve"}
    return host, case_key({**cell.case.fields, "params": params}, _SAME_CASE), cell.stack


def _name(cell: Cell) -> dict[str, Any]:
    return {**{key: cell.case.fields[key] for key in ("host", *_SAME_CASE)}, "stack": cell.stack}


def _changed(before: Analysis, after: Analysis) -> Iterator[dict[str, Any]]:
    for old, new in _hosts(before, after).items():
        was = _setup(before, old, after.results.hosts.get(new))
        now = _setup(after, new, before.results.hosts.get(old))
        for key in {**was, **now} if was and now else ():
            if was.get(key) != now.get(key):
                yield {"host": new, "what": key, "before": was.get(key), "after": now.get(key)}


def between(before: Analysis, after: Analysis, relative: bool, margin: float) -> dict[str, Any]:
    if relative and before.baseline != after.baseline:
        raise Refusal("the runs have different baselines; choose one with --baseline")
    hosts = _hosts(before, after)
    # Of a split cell, the part that holds the failures.
    later = {_key(c.case.host, c): c for cells in after.cases.values() for c in reversed(cells)}
    lost, untested, tested = [], [], []
    for old in (cell for cells in before.cases.values() for cell in cells if cell.ok):
        new = later.get(_key(hosts[old.case.host], old))
        if new is None:
            untested.append({**_name(old), "reason": "it is not in the second run"})
            continue
        if reason := _loss(old, new):
            lost.append({**_name(new), "reason": reason})
        elif reason := _obstacle(before, old, after, new):
            untested.append({**_name(new), "reason": reason})
        for metric, kind in () if reason else old.case.kinds.items():
            was, now = _logs(before, old, metric, relative), _logs(after, new, metric, relative)
            enough = was and now and min(was.freedom, now.freedom) >= statistics.LEAST_PAIRS - 1
            if was and now and enough and new.case.kinds[metric] == kind:
                entry = {**_name(new), "metric": metric, "better": kind[1]}
                entry["flags"] = sorted({*old.flags, *new.flags})
                tested.append((entry, statistics.combined([(1, now), (-1, was)])))
    verdicts = statistics.verdicts([(e, entry["better"]) for entry, e in tested], margin)
    cells = []
    for (entry, estimate), verdict in zip(tested, verdicts, strict=True):
        within = math.log1p(-margin) <= estimate.mean <= math.log1p(margin)
        verdict = "inconclusive" if within and verdict != "equivalent" else verdict
        cells.append({**entry, **estimate.ratio(), "verdict": verdict})
    return {
        "regression": bool(lost) or any(cell["verdict"] == "worse" for cell in cells),
        **{"changed": list(_changed(before, after)), "cells": cells},
        **{"lost": lost, "untested": untested},
    }


def reproduction(before: Analysis, after: Analysis) -> dict[str, Any]:
    """On other hardware only ratios and verdicts can be expected to hold."""
    there, here = (defaultdict[str, set[str]](set) for _ in range(2))
    for run, verdicts in ((before, there), (after, here)):
        for claim in run.summary.get("claims", ()):
            verdicts[claim["id"]].add(claim["verdict"])
    claims = [
        {"id": name, "before": ", ".join(sorted(there[name])), "after": ", ".join(sorted(found))}
        for name, found in here.items()
        if found != there[name]
    ]
    if before.baseline != after.baseline and after.baseline in before.stacks:
        before = Analysis(before.results, after.baseline)
    relative = before.baseline == after.baseline
    found = between(before, after, True, after.margin) if relative else _NOTHING
    return {**found, "run": before.summary["run"], "claims": claims}
