"""What a reader should know about a run, although no sample failed for it."""

from __future__ import annotations

from collections.abc import Iterator

from testbed.host import drift

from .reading import Results


def notes(results: Results, baseline: str) -> Iterator[str]:
    for arch, image in results.run["images"].items() if results.run else []:
        if image.get("differences"):
            yield f"the {arch} workload image has other versions: {'; '.join(image['differences'])}"
    measured = {(s["host"], s["stack"]) for s in results.samples if s["status"] == "ok"}
    for name, host in results.hosts.items():
        others = [stack for stack in host["stacks"] if (name, stack) in measured]
        if others and baseline not in others:
            yield (
                f"{name}: the baseline {baseline} has no samples; compare with another: "
                f"`testbed report RUN --baseline {others[-1]}`"
            )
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
