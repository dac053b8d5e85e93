"""One host's plan: what to set up, what to measure, and why anything is left out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.config import redact_urls, stack_names, stand_ins
from testbed.host import workloads
from testbed.host.common.errors import Refusal
from testbed.host.common.names import CONTROL
from testbed.host.provision import boot

from . import (
    cases,
    continuation,
    host_requirements,
    host_warnings,
    pin_sets,
    provisioning,
    reboots,
    reproduction,
    stacks,
    storage,
)
from .description import describe
from .host_requirements import check_system

__all__ = ["check_system", "describe", "make"]


def make(
    host: str,
    settings: Mapping[str, Any],
    survey: Mapping[str, Any],
    sets: Mapping[str, Any],
    as_rebooted: bool = False,
) -> dict[str, Any]:
    """With `as_rebooted`, a host that waits for a reboot is planned as it will be after that.

    The downloads come before the reboot, and so have to include those of the stacks that wait.
    """
    host_requirements.check(survey, settings["cgroups"])
    now = _make(host, settings, survey, sets)
    if not (as_rebooted and now["awaits_reboot"]):
        return now
    later = _make(host, settings, reboots.survey_after(survey, settings["cgroups"]), sets)
    usable = {stack["name"] for stack in now["stacks"] if not stack["skip"]}
    waiting = [s["name"] for s in later["stacks"] if not s["skip"] and s["name"] not in usable]
    return {**later, "awaits_reboot": now["awaits_reboot"], "after_reboot": waiting}


def _make(
    host: str, settings: Mapping[str, Any], survey: Mapping[str, Any], sets: Mapping[str, Any]
) -> dict[str, Any]:
    system, inputs = survey["system"], continuation.inputs(settings)
    settings = {**settings, **reproduction.for_host(settings, host, system["package_arch"])}
    pin_set, pinned, near = pin_sets.choose(settings, sets, system)
    used, offered = _stand_ins(settings, pinned, survey)
    settings = {**settings, "suite": stand_ins.in_suite(settings["suite"], used)}
    suite, fitted = settings["suite"], cases.fitted(settings, survey)
    # A client measures nothing itself: that would disturb the hosts that it serves.
    lends = [case for case in fitted if workloads.of(case).client(case["params"]) == host]
    lends = lends if host in suite["peers"] else []
    names = [] if lends else suite["stacks"]
    native, *resolved = (
        stacks.resolve(name, settings["variants"], pinned, survey)
        for name in (stack_names.NATIVE, *names)
    )
    with_guests = [stack for stack in resolved if stack["guest"] and not stack["skip"]]
    measured = [] if lends else cases.fitted(settings, survey, with_guests)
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
        own = cases.stacks_of(case, resolved)
        reasons = {s["name"]: cases.obstacle(case, s, place, settings, survey) for s in own}
        case["skip"] = {name: reason for name, reason in reasons.items() if reason}
    usable = [stack for stack in resolved if not stack["skip"]]
    run = [case for case in measured if cases.measured(case, usable)]
    if lends or any(map(provisioning.uses_native, run)):
        usable.append(native)
    needs = provisioning.needs(usable, run, places, pinned, settings, survey)
    address = settings["address"] or survey["address"]
    if suite["peers"] and not address:
        raise Refusal("the host has no IPv4 address for the other hosts; set testbed_address")
    return {
        "host": host,
        "system": f"{system['id']} {system['version']}",
        "arch": system["package_arch"],
        "pin_set": pin_set,
        "pins": {"name": pin_set, "components": redact_urls.concealed(pinned)},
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
        "advice": host_warnings.for_host(survey, settings["tuning"], places),
        "setup": needs,
    }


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
