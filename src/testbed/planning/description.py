"""A host's plan in words, as preflight prints it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from testbed.config import stand_ins
from testbed.host.runtimes.vm import guest

from . import cases, estimate, stacks


def by_reason(reasons: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From pairs of a stack's name and a reason: each reason once, with its stacks."""
    found: dict[str, list[str]] = {}
    for name, reason in dict.fromkeys(reasons):
        found.setdefault(reason, []).append(name)
    return found


def skipped_lines(reasons: Iterable[tuple[str, str]]) -> list[str]:
    return [
        f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} skipped: {reason}"
        for reason, names in by_reason(reasons).items()
    ]


def describe(plan: Mapping[str, Any]) -> str:
    if plan["lends"]:
        return f"this host is the client of the others, at {plan['address']}, and measures nothing"
    cells = sum(len(cases.stacks_of(case, plan["stacks"])) for case in plan["cases"])
    work = [(case, cases.measured(case, plan["stacks"])) for case in plan["cases"]]
    left_out = cells - sum(len(each) for _, each in work)
    time = estimate.total(
        (case, estimate.seconds(case, [stack["isolation"] for stack in each]))
        for case, each in work
    )
    lines = [f"pin set {plan['pin_set']}; {cells} cells, {left_out} of them skipped; {time}"]
    lines += _reboot(plan)
    lines += _guest_sizes(work)
    lines += [f"stand-in: {stand_ins.describe(*each)}" for each in plan["stand_ins"].items()]
    lines += [
        f"the suite has a stand-in for {name}; consent to it with testbed_stand_ins: true"
        for name in plan["stand_ins_offered"]
    ]
    lines += skipped_lines(
        (stack["name"], reason)
        for stack in plan["stacks"]
        if stack["skip"]
        for reason in stack["skip"].split(stacks.BESIDES)
    )
    lines += [
        f"{place['source']} will be {'WIPED and ' * (place['action'] == 'wipe')}FORMATTED as {name}"
        for name, place in plan["storage"].items()
        if place.get("action", "keep") != "keep"
    ]
    lines += _skipped_cells(plan)
    lines += [f"warning: {text}" for text in plan.get("advice", ())]
    return "\n".join(lines)


def _reboot(plan: Mapping[str, Any]) -> list[str]:
    names = plan.get("after_reboot")
    if names is None:
        return []
    waiting = f"; waiting for it: {', '.join(names)}" if names else ""
    return [f"planned as after a reboot for {' and '.join(plan['awaits_reboot'])}{waiting}"]


def _guest_sizes(work: Sequence[tuple[Mapping[str, Any], Sequence[Any]]]) -> list[str]:
    """The size that most cases have, and then the workloads of each other size."""
    sizes: dict[guest.Size, list[str]] = {}
    for case, measured in work:
        stack = next((stack for stack in measured if stack["guest"]), None)
        if stack:
            size = guest.size(guest.sized(stack, case), case["resources"])
            sizes.setdefault(size, []).append(case["workload"])
    if not sizes:
        return []
    usual, *others = sorted(sizes, key=lambda size: -len(sizes[size]))
    rest = "".join(f"; {size} for {', '.join(dict.fromkeys(sizes[size]))}" for size in others)
    return [f"a guest has {usual}{rest}"]


def _skipped_cells(plan: Mapping[str, Any]) -> list[str]:
    usable = {stack["name"] for stack in plan["stacks"] if not stack["skip"]}
    reasons = (pair for case in plan["cases"] for pair in case["skip"].items() if pair[0] in usable)
    lines = []
    for reason, names in by_reason(reasons).items():
        whose = "" if usable == {*names} else f" of {', '.join(names)}"
        lines.append(f"some cells{whose} are skipped: {reason}")
    return lines
