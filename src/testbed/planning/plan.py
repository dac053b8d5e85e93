"""One host's plan: what to set up, what to measure, and why anything is left out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from testbed import secrecy
from testbed.host import workloads
from testbed.host.errors import Refusal
from testbed.host.names import CONTROL
from testbed.host.provision import boot

from . import (
    cases,
    continuation,
    estimate,
    pin_sets,
    pins,
    reproduction,
    setup,
    stacks,
    stand_ins,
    storage,
)

_Stacks = Sequence[Mapping[str, Any]]
# 64-bit Raspberry Pi OS calls itself Debian.
_SYSTEMS = {"debian": ("12", "13"), "ubuntu": ("18.04", "24.04")}


def make(
    host: str, settings: Mapping[str, Any], survey: Mapping[str, Any], sets: Mapping[str, Any]
) -> dict[str, Any]:
    _check_host(survey, settings["cgroups"])
    system, inputs = survey["system"], continuation.inputs(settings)
    settings = {**settings, **reproduction.for_host(settings, host, system["package_arch"])}
    pin_set, pinned, near = pin_sets.choose(settings, sets, system)
    used, offered = _stand_ins(settings, pinned, survey)
    settings = {**settings, "suite": stand_ins.in_suite(settings["suite"], used)}
    suite, fitted = settings["suite"], cases.fitted(settings, survey)
    # A client measures nothing itself: that would disturb the hosts that it serves.
    lends = [case for case in fitted if workloads.of(case).client(case["params"]) == host]
    lends = lends if host in suite["peers"] else []
    names, measured = ([], []) if lends else (suite["stacks"], fitted)
    native, *resolved = (
        stacks.resolve(name, settings["variants"], pinned, survey)
        for name in (stacks.NATIVE, *names)
    )
    if suite["control"]:
        twin = (s for s in resolved if s["name"] == suite["baseline"])
        resolved += [{**stack, "name": stack["name"] + CONTROL} for stack in twin]
        for case in (case for case in measured if suite["baseline"] in case.get("stacks", ())):
            case["stacks"] = [*case["stacks"], suite["baseline"] + CONTROL]
    places = {
        name: storage.resolve(name, settings["storage"], survey)
        for name in dict.fromkeys(case["storage"] for case in measured if case["storage"])
    }
    for case in measured:
        place = places.get(case["storage"])
        own = _stacks_of(case, resolved)
        reasons = {s["name"]: cases.obstacle(case, s, place, settings, survey) for s in own}
        case["skip"] = {name: reason for name, reason in reasons.items() if reason}
    usable = [stack for stack in resolved if not stack["skip"]]
    run = [case for case in measured if _measured(case, usable)]
    if lends or any(map(setup.uses_native, run)):
        usable.append(native)
    needs = setup.needs(usable, run, places, pinned, settings, survey)
    address = settings["address"] or survey["address"]
    if suite["peers"] and not address:
        raise Refusal("the host has no IPv4 address for the other hosts; set testbed_address")
    return {
        "host": host,
        "system": f"{system['id']} {system['version']}",
        "arch": system["package_arch"],
        "pin_set": pin_set,
        "pins": {"name": pin_set, "components": secrecy.concealed(pinned)},
        "inputs": inputs,
        "variants": {
            s["variant"]: settings["variants"][s["variant"]] for s in resolved if s["variant"]
        },
        "near_versions": near,
        "stand_ins": used,
        "stand_ins_offered": offered,
        "stacks": resolved,
        "baseline": suite["baseline"],
        "storage": places,
        "cases": measured,
        "native": native,
        "address": address,
        "peers": suite["peers"],
        "lends": lends,
        "kvm": needs["kvm"],
        "tuning": settings["tuning"],
        "awaits_reboot": list(boot.waiting(survey, settings["cgroups"])),
        "setup": needs,
    }


def _stacks_of(case: Mapping[str, Any], every: _Stacks) -> _Stacks:
    return [stack for stack in every if stack["name"] in case.get("stacks", [stack["name"]])]


def _measured(case: Mapping[str, Any], every: _Stacks) -> _Stacks:
    return [s for s in _stacks_of(case, every) if not s["skip"] and s["name"] not in case["skip"]]


def _stand_ins(
    settings: Mapping[str, Any], pinned: Mapping[str, Any], survey: Mapping[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    def resolve(name: str) -> dict[str, Any]:
        return stacks.resolve(name, settings["variants"], pinned, survey)

    def runs_case(case: Mapping[str, Any]) -> bool:
        """As far as that depends on the host, and not on the stack."""
        alone = {**settings, "suite": {**settings["suite"], "cases": [case]}}
        fitted = cases.fitted(alone, survey)[0]
        place = fitted["storage"] and storage.resolve(fitted["storage"], alone["storage"], survey)
        return not cases.host_obstacle(fitted, place, settings, survey)

    return stand_ins.choose(
        settings["suite"], settings["stand_ins"], lambda name: not resolve(name)["skip"], runs_case
    )


def _check_host(survey: Mapping[str, Any], cgroups: str) -> None:
    system, machine = survey["system"], survey["hardware"]["arch"]
    oldest, newest = _SYSTEMS.get(system["id"], (None, None))
    if not (oldest and newest and oldest <= (system["version"] or "") <= newest):
        raise Refusal(
            f"{system['name']} is not supported; use Debian 12 or 13, Ubuntu 18.04 to 24.04, "
            "or 64-bit Raspberry Pi OS"
        )
    if pins.MACHINES.get(system["package_arch"]) != machine:
        raise Refusal(
            f"the kernel is {machine} and the packages are {system['package_arch']}; install a "
            "64-bit system for x86_64 or aarch64: KVM and the runtimes need a 64-bit kernel"
        )
    if system["wsl"] == 1:
        raise Refusal("WSL1 has no Linux kernel; convert it with `wsl --set-version NAME 2`")
    if system["shares_kernel"] and cgroups not in ("keep", survey["kernel"]["cgroups"]):
        raise Refusal("testbed_cgroups: a container has the cgroups of its host; change them there")
    if survey["busy"]:
        raise Refusal(survey["busy"])


def describe(plan: Mapping[str, Any]) -> str:
    if plan["lends"]:
        return f"this host is the client of the others, at {plan['address']}, and measures nothing"
    skipped = {stack["name"]: stack["skip"] for stack in plan["stacks"] if stack["skip"]}
    cells = sum(len(_stacks_of(case, plan["stacks"])) for case in plan["cases"])
    work = [(case, _measured(case, plan["stacks"])) for case in plan["cases"]]
    left_out = cells - sum(len(each) for _, each in work)
    time = estimate.total(
        (case, estimate.seconds(case, [stack["isolation"] for stack in each]))
        for case, each in work
    )
    lines = [f"pin set {plan['pin_set']}; {cells} cells, {left_out} of them skipped; {time}"]
    lines += [f"stand-in: {stand_ins.describe(*each)}" for each in plan["stand_ins"].items()]
    lines += [
        f"the suite has a stand-in for {name}; consent to it with testbed_stand_ins: true"
        for name in plan["stand_ins_offered"]
    ]
    lines += [f"{name} is skipped: {reason}" for name, reason in skipped.items()]
    lines += [
        f"{place['source']} will be {'WIPED and ' * (place['action'] == 'wipe')}FORMATTED as {name}"
        for name, place in plan["storage"].items()
        if place.get("action", "keep") != "keep"
    ]
    lines += dict.fromkeys(
        f"some cells are skipped: {reason}"
        for case in plan["cases"]
        for name, reason in case["skip"].items()
        if name not in skipped
    )
    return "\n".join(lines)
