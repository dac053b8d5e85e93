"""What provisioning has left broken on one host, and whether its playbook fails for that."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from testbed.host.runner import skipping
from testbed.host.runner.skipping import Skip


def _casualties(plan: Mapping[str, Any]) -> Iterator[tuple[str, Skip]]:
    for stack in plan["stacks"]:
        name, skip = stack["name"], skipping.of_stack(stack, plan["unavailable"])
        if skip:
            if skip.broken:
                yield name, skip
            continue
        for case in plan["cases"]:
            planned = name in case.get("stacks", [name]) and name not in case["skip"]
            if planned and (skip := skipping.for_want_of_image(case, stack, plan)):
                yield f"{case['workload']} on {name}", skip


def broken(
    plan: Mapping[str, Any], unavailable: Mapping[str, str], failed_steps: Collection[str]
) -> list[str]:
    """One line for each reason, with the stacks that it costs."""
    found = list(_casualties({**plan, "unavailable": unavailable}))
    told = {skip.reason for _, skip in found}
    lines = skipping.announce(found)
    for reason in dict.fromkeys([*unavailable.values(), *failed_steps]):
        if reason not in told:
            label = "BROKEN" if reason in failed_steps else "not provisioned, and no stack needs it"
            lines.append(f"{label}: {reason}")
    return lines


def needed(plan: Mapping[str, Any], unavailable: Mapping[str, str]) -> list[str]:
    """Those of `unavailable` that cost a stack or a cell. Only they count for testbed_strict."""
    reasons = {skip.reason for _, skip in _casualties({**plan, "unavailable": unavailable})}
    return [name for name, reason in unavailable.items() if reason in reasons]


def failure(
    unavailable: Collection[str], failed_steps: Collection[str], strict: bool
) -> str | None:
    """Why the playbook has to exit non-zero."""
    if failed_steps:
        count = len(set(failed_steps))
        return f"{count} download(s), install(s), image build(s) or image load(s) failed"
    if strict and unavailable:
        return f"not provisioned, and testbed_strict is set: {', '.join(unavailable)}"
    return None
