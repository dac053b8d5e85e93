"""Formats a host's plan as the text that preflight prints."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from testbed.config import scaling, stand_ins
from testbed.host.model import Plan, PlannedCase, Settings, Stack, Survey, disk_of
from testbed.host.runtimes.vm import guest

from . import cases, estimate, placement, purposes, stacks


def by_reason(reasons: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Group (stack name, skip reason) pairs into the stack names for each reason."""
    found: dict[str, list[str]] = {}
    for name, reason in dict.fromkeys(reasons):
        found.setdefault(reason, []).append(name)
    return found


def skipped_lines(reasons: Iterable[tuple[str, str]]) -> list[str]:
    """Format (stack name, skip reason) pairs as one line for each reason."""
    return [
        f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} skipped: {reason}"
        for reason, names in by_reason(reasons).items()
    ]


def _block_seconds(plan: Plan) -> list[tuple[PlannedCase, float]]:
    """Each case of a plan, with the estimated seconds for one of its blocks."""
    found = []
    for case in plan["cases"]:
        isolations = [stack["isolation"] for stack in cases.measured(case, plan["stacks"])]
        found.append((case, estimate.seconds(case, isolations)))
    return found


def least_seconds(plan: Plan) -> float:
    """The estimated seconds for a plan's blocks, without the time of any fixed work."""
    return sum(seconds * estimate.blocks(case) for case, seconds in _block_seconds(plan))


def duration(plan: Plan) -> str:
    """A plan's estimated time, in words."""
    return estimate.total(_block_seconds(plan), plan.get("budget"))


def describe(plan: Plan) -> str:
    """Summarize a plan: its cells and time, what is skipped, disks to format, and warnings."""
    if plan["lends"]:
        return (
            f"this host generates load for the others from {plan['address']}; it measures nothing"
        )
    cells = sum(len(cases.stacks_of(case, plan["stacks"])) for case in plan["cases"])
    work = [(case, cases.measured(case, plan["stacks"])) for case in plan["cases"]]
    left_out = cells - sum(len(each) for _, each in work)
    time = duration(plan)
    lines = [f"pin set {plan['pin_set']}; {cells} cells, {left_out} of them skipped; {time}"]
    lines += _reboot(plan)
    lines += placement.describe(plan.get("placement"))
    lines += _guest_sizes(work)
    lines += [f"stand-in: {stand_ins.describe(*each)}" for each in plan["stand_ins"].items()]
    lines += [
        f"the suite has a stand-in for {name}; allow it with testbed_stand_ins: true"
        for name in plan["stand_ins_offered"]
    ]
    lines += _skipped_stacks(plan)
    lines += _disks_to_format(plan)
    lines += _skipped_cells(plan)
    lines += [f"warning: {text}" for text in plan["advice"]]
    return "\n".join(lines)


def for_operator(plan: Plan, settings: Settings, survey: Survey) -> str:
    """What preflight or a public role prints for one host."""
    if purposes.has_suite(settings):
        lines = [f"suite {settings['suite']['name']}; {describe(plan)}"]
        lines += scaling.left_out(settings["suite"])
        others = ", ".join(stack["name"] for stack in plan.get("other_stacks", []))
        if others:
            lines.append(f"installed too, and not measured: {others}")
        unused = [name for name in settings["storage"] if name not in plan["storage"]]
        if unused and not plan["lends"]:
            lines.append(f"not set up, because the suite does not use it: {', '.join(unused)}")
        return "\n".join(lines)
    lines = [_to_set_up(plan, settings, survey), *_reboot(plan)]
    return "\n".join([*lines, *unmet(plan, settings, survey), *_disks_to_format(plan)])


def unmet(plan: Plan, settings: Settings, survey: Survey) -> list[str]:
    """A line for each thing that the variables ask for, and that the host cannot have."""
    lines = _skipped_stacks(plan)
    no_kvm = stacks.kvm_skip_reason(survey) if settings["kvm"] else None
    if no_kvm:
        lines.append(f"KVM cannot be used here: {no_kvm}")
    return lines


def _to_set_up(plan: Plan, settings: Settings, survey: Survey) -> str:
    purpose = settings.get("purpose")
    if purpose == "raspberry_pi":
        if survey["hardware"]["raspberry_pi"]:
            return "this host is a Raspberry Pi"
        return "this host is not a Raspberry Pi, so the role raspberry_pi does nothing"
    every = [*plan["stacks"], *plan.get("other_stacks", [])]
    parts = [stack["name"] for stack in every if not stack["skip"]]
    parts += [f"storage {name}" for name in plan["storage"]]
    if settings["kvm"]:
        parts.append("KVM")
    if purpose == "storage" and not parts:
        return "testbed_storage is empty, so the role storage does nothing"
    pins = f" (pin set {plan['pin_set']})" if plan["setup"]["components"] else ""
    lead = "to set up, without a suite" if purpose == "provision" else "to set up"
    return f"{lead}: {', '.join(parts) or 'nothing'}{pins}"


def _skipped_stacks(plan: Plan) -> list[str]:
    return skipped_lines(
        (stack["name"], reason)
        for stack in plan["stacks"]
        if stack["skip"]
        for reason in stack["skip"].split(stacks.BESIDES)
    )


def _disks_to_format(plan: Plan) -> list[str]:
    lines = []
    for name, storage in plan["storage"].items():
        disk = disk_of(storage)
        if disk and disk["action"] == "wipe":
            lines.append(f"{disk['source']} will be WIPED and FORMATTED as {name}")
        elif disk and disk["action"] == "format":
            lines.append(f"{disk['source']} will be FORMATTED as {name}")
    return lines


def _reboot(plan: Plan) -> list[str]:
    if "after_reboot" not in plan:
        return []
    names = plan["after_reboot"]
    waiting = f"; waiting for it: {', '.join(names)}" if names else ""
    return [f"planned as after a reboot for {' and '.join(plan['awaits_reboot'])}{waiting}"]


def _guest_sizes(work: Sequence[tuple[PlannedCase, Sequence[Stack]]]) -> list[str]:
    """A line with the most common guest size, and the workloads that get each other size."""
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


def _skipped_cells(plan: Plan) -> list[str]:
    usable = {stack["name"] for stack in plan["stacks"] if not stack["skip"]}
    reasons = (pair for case in plan["cases"] for pair in case["skip"].items() if pair[0] in usable)
    lines = []
    for reason, names in by_reason(reasons).items():
        whose = "" if usable == {*names} else f" of {', '.join(names)}"
        lines.append(f"some cells{whose} are skipped: {reason}")
    return lines
