"""What a reader should know about a run, although no sample failed for it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from testbed.config import stand_ins
from testbed.host.common.names import CONTROL
from testbed.host.linux import tuning
from testbed.host.runner import drift
from testbed.host.workloads import WORKLOADS

from .comparisons import Comparison
from .reading import Results
from .samples import Case


def _fits_in_memory(case: Case, host: Mapping[str, Any]) -> bool:
    workload, params = WORKLOADS.get(case.fields["workload"]), case.fields["params"]
    if not workload or not case.kinds or params.get("direct") or params.get("fsync"):
        return False
    try:
        return (
            bool(case.fields["cache"]) and workload.file_size(params) < host["hardware"]["memory"]
        )
    except (KeyError, ValueError):
        # These are not the testbed's own samples.
        return False


def _noise(results: Results, comparisons: Sequence[Comparison]) -> Iterator[str]:
    controls, wide = defaultdict(list), defaultdict(set)
    asked = defaultdict(list)
    for case in results.suite.get("cases", ()):
        if case.get("precision"):
            asked[case["workload"]].append(case)
    for each in comparisons:
        case = each.cell.case
        if each.metric == case.headline:
            if each.cell.stack == each.base.stack + CONTROL:
                controls[case.host].append(each)
            wanted = next(
                (c["precision"] for c in asked[case.fields["workload"]] if case.follows(c)), 0
            )
            if wanted and (each.estimate.half or 0) > math.log1p(wanted) * 1.001:
                wide[case.host].add(case)
    for host, found in controls.items():
        worst = max(found, key=lambda each: abs(each.estimate.mean))
        false = sum(each.verdict in ("better", "worse") for each in found)
        yield (
            f"{host}: the noise floor: measured twice, the baseline differs from itself by up to "
            f"{math.expm1(abs(worst.estimate.mean)):.1%} ({worst.cell.case.fields['workload']})"
            + f", and is called better or worse in {false} case(s)"
            * bool(false)
        )
    for host, cases in wide.items():
        yield f"{host}: {len(cases)} case(s) ended short of their precision; raise max_repetitions"


def of(results: Results, baseline: str, comparisons: Sequence[Comparison]) -> Iterator[str]:
    yield from _noise(results, comparisons)
    headlines = {case: case.headline or "" for case in results.cases.values()}
    zeros = (s.case for s in results.samples if s.values.get(headlines[s.case], 1) <= 0)
    for case in dict.fromkeys(zeros):
        yield f"{case.host}: {case.label}: where {case.headline} was 0 or less, there is no ratio"
    for arch, image in results.run["images"].items() if results.run else []:
        if image.get("differences"):
            yield f"the {arch} workload image has other versions: {'; '.join(image['differences'])}"
    if any(sample.evidence.get("event") == "cpu-clock" for sample in results.profiles):
        yield "profiles are by the clock event, since the host has no hardware counter of cycles"
    if "scale" in results.suite:
        yield f"this is a trial: its work was shrunk to the scale {results.suite['scale']:g}"
    measured = {(s.case.host, s.stack) for s in results.samples if s.status == "ok"}
    for name, host in results.hosts.items():
        others = [stack for stack in host["stacks"] if (name, stack) in measured]
        if others and baseline not in others:
            yield (
                f"{name}: the baseline {baseline} has no samples; compare with another: "
                f"`testbed report RUN --baseline {others[-1]}`"
            )
        for each in stand_ins.of(host).items():
            yield f"{name}: a stand-in was used: {stand_ins.describe(*each)}"
        if "resumed_at" in host:
            times = ", ".join(host["resumed_at"])
            yield f"{name}: the run was resumed at {times}, which may have split a block"
        if "client_of" in host:
            yield f"{name}: was the client of {', '.join(host['client_of'])}, and measured nothing"
        if any(_fits_in_memory(case, host) for case in results.cases.values() if case.host == name):
            yield f"{name}: the files of buffered I/O fit into memory, so caches count in it"
        if host["system"].get("wsl"):
            yield f"{name}: this is WSL2: even `native` ran in a virtual machine"
        if host.get("awaits_reboot"):
            lacking = " and ".join(host["awaits_reboot"])
            yield f"{name}: measured without {lacking}, for want of a reboot"
        for line in tuning.not_applied(host.get("tuning", {})):
            yield f"{name}: {line}"
        no_kvm = host.get("kvm", {}).get("reason")
        if no_kvm and all(proof.get("reason") != no_kvm for proof in host["stacks"].values()):
            yield f"{name}: {no_kvm}"
        for stack, proof in host["stacks"].items():
            proven = drift.proven(proof)
            if proof.get("was_broken"):
                yield (
                    f"{name}: {stack} was broken at first and measured on resuming, so a change "
                    "of the host's speed in between counts in its ratios"
                )
            if "reason" in proof.get("network", {}):
                yield f"{name}: {stack} has no working network: {proof['network']['reason']}"
            if proof.get("settings", {}).get("cache_type") == "none":
                yield f"{name}: {stack} ran a release that has no cache type, and ignores flushes"
            if proof.get("digests_at_end", proven) != proven:
                yield f"{name}: {stack} no longer had its pinned programs at the end of the run"
