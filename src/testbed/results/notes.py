"""What a reader should know about a run, although no sample failed for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from testbed.host import drift
from testbed.host.workloads import WORKLOADS

from .reading import Results, Sample


def _fits_in_memory(sample: Sample, host: Mapping[str, Any]) -> bool:
    workload, params = WORKLOADS.get(sample["workload"]), sample["params"]
    if not workload or sample["status"] != "ok" or not sample["cache"]:
        return False
    buffered = not (params.get("direct") or params.get("fsync"))
    return buffered and workload.file_size(params) < host["hardware"]["memory"]


def notes(results: Results, baseline: str) -> Iterator[str]:
    for arch, image in results.run["images"].items() if results.run else []:
        if image.get("differences"):
            yield f"the {arch} workload image has other versions: {'; '.join(image['differences'])}"
    if any(
        record.get("evidence", {}).get("event") == "cpu-clock" for record, _ in results.profiles
    ):
        yield "profiles are by the clock event, since the host has no hardware counter of cycles"
    measured = {(s["host"], s["stack"]) for s in results.samples if s["status"] == "ok"}
    for name, host in results.hosts.items():
        others = [stack for stack in host["stacks"] if (name, stack) in measured]
        if others and baseline not in others:
            yield (
                f"{name}: the baseline {baseline} has no samples; compare with another: "
                f"`testbed report RUN --baseline {others[-1]}`"
            )
        if "client_of" in host:
            yield f"{name}: was the client of {', '.join(host['client_of'])}, and measured nothing"
        if any(_fits_in_memory(s, host) for s in results.samples if s["host"] == name):
            yield f"{name}: the files of buffered I/O fit into memory, so caches count in it"
        if host["system"].get("wsl"):
            yield f"{name}: this is WSL2: even `native` ran in a virtual machine"
        if host.get("awaits_reboot"):
            lacking = " and ".join(host["awaits_reboot"])
            yield f"{name}: measured without {lacking}, for want of a reboot"
        for setting, outcome in host.get("tuning", {}).items():
            if "reason" in outcome:
                yield f"{name}: {setting} was not tuned: {outcome['reason']}"
        if "reason" in host.get("kvm", {}):
            yield f"{name}: {host['kvm']['reason']}"
        for stack, proof in host["stacks"].items():
            proven = drift.proven(proof)
            if "reason" in proof.get("network", {}):
                yield f"{name}: {stack} has no working network: {proof['network']['reason']}"
            if proof.get("settings", {}).get("cache_type") == "none":
                yield f"{name}: {stack} ran a release that has no cache type, and ignores flushes"
            if proof.get("digests_at_end", proven) != proven:
                yield f"{name}: {stack} no longer had its pinned programs at the end of the run"
