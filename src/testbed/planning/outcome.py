"""Works out which stacks provisioning has left broken on a host, and whether the play fails."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from testbed.host.model import Plan, ProvisionedPlan, Unavailability
from testbed.host.runner import skipping
from testbed.host.runner.skipping import Skip


def _broken_stacks(plan: ProvisionedPlan) -> Iterator[tuple[str, Skip]]:
    """Each stack, or workload on a stack, that cannot run because provisioning failed."""
    for stack in plan["stacks"]:
        name, skip = stack["name"], skipping.of_stack(stack, plan["unavailable"])
        if skip:
            if skip.broken:
                yield name, skip
            continue
        for case in plan["cases"]:
            planned = name in case.get("stacks", [name]) and name not in case["skip"]
            if planned and (skip := skipping.of_missing_image(case, stack, plan)):
                yield f"{case['workload']} on {name}", skip
    for stack in plan.get("other_stacks", []):
        if skip := skipping.of_stack(stack, plan["unavailable"]):
            yield stack["name"], skip


def broken(plan: Plan, unavailable: Unavailability, failed_steps: Collection[str]) -> list[str]:
    """The lines that report a host's provisioning failures, each with the stacks it breaks."""
    found = list(_broken_stacks({**plan, "unavailable": unavailable}))
    reported = {skip.reason for _, skip in found}
    lines = skipping.announce(found)
    for reason in dict.fromkeys([*unavailable.values(), *failed_steps]):
        if reason not in reported:
            label = "BROKEN" if reason in failed_steps else "not provisioned, and no stack needs it"
            lines.append(f"{label}: {reason}")
    return lines


def needed(plan: Plan, unavailable: Unavailability) -> list[str]:
    """The keys of `unavailable` that break a stack or a cell. Only they fail testbed_strict."""
    reasons = {skip.reason for _, skip in _broken_stacks({**plan, "unavailable": unavailable})}
    return [name for name, reason in unavailable.items() if reason in reasons]


def failure(
    unavailable: Collection[str], failed_steps: Collection[str], strict: bool, listed: bool = False
) -> str | None:
    """The message with which the playbook has to fail, or None if it succeeds.

    `listed` is true if the stacks come from testbed_stacks, and not from a suite.
    """
    if failed_steps:
        count = len(set(failed_steps))
        return f"{count} download(s), install(s), image build(s) or image load(s) failed"
    if listed and unavailable:
        return f"not provisioned, although testbed_stacks needs it: {', '.join(unavailable)}"
    if strict and unavailable:
        return f"not provisioned, and testbed_strict is set: {', '.join(unavailable)}"
    return None
