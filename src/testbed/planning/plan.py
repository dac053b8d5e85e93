"""One host's plan: what to set up, what to measure, and why anything is left out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.host import units
from testbed.host.errors import Refusal
from testbed.host.names import case_label
from testbed.host.provision import boot

from . import pins, setup, stacks, storage

# 64-bit Raspberry Pi OS calls itself Debian.
_SYSTEMS = {"debian": ("12", "13"), "ubuntu": ("20.04", "24.04")}
_CONTROLLERS = {"cpus": "cpu", "cpuset": "cpuset", "memory": "memory"}


def make(
    host: str, settings: Mapping[str, Any], survey: Mapping[str, Any], pin_sets: Mapping[str, Any]
) -> dict[str, Any]:
    _check_host(survey, settings["cgroups"])
    system = survey["system"]
    pin_set = _pin_set(settings["pins"], pin_sets, system)
    own = pin_sets[_pin_set("auto", pin_sets, system)]["components"]
    chosen = {**own, **pin_sets[pin_set]["components"], **settings["components"]}
    # Distributions have no Kata, Firecracker or CRI-O.
    pinned = {**pin_sets["upstream"]["components"], **chosen}
    resolved = [
        stacks.resolve(name, settings["variants"], pinned, survey)
        for name in settings["suite"]["stacks"]
    ]
    cases = _cases(settings)
    places = {
        name: storage.resolve(name, settings["storage"], survey)
        for name in dict.fromkeys(case["storage"] for case in cases if case["storage"])
    }
    for case in cases:
        reasons = {s["name"]: _obstacle(case, s, places, survey) for s in resolved}
        case["skip"] = {name: reason for name, reason in reasons.items() if reason}
    usable = [stack for stack in resolved if not stack["skip"]]
    needs = setup.needs(usable, places, pinned, settings, survey)
    return {
        "host": host,
        "system": f"{system['id']} {system['version']}",
        "arch": system["package_arch"],
        "pin_set": pin_set,
        "pins": {"name": pin_set, "components": pinned},
        "stacks": resolved,
        "storage": places,
        "cases": cases,
        "kvm": needs["kvm"],
        "tuning": settings["tuning"],
        "awaits_reboot": list(boot.waiting(survey, settings["cgroups"])),
        "setup": needs,
    }


def _check_host(survey: Mapping[str, Any], cgroups: str) -> None:
    system, machine = survey["system"], survey["hardware"]["arch"]
    oldest, newest = _SYSTEMS.get(system["id"], (None, None))
    if not (oldest and newest and oldest <= (system["version"] or "") <= newest):
        raise Refusal(
            f"{system['name']} is not supported; use Debian 12 or 13, Ubuntu 20.04 to 24.04, "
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


def _pin_set(name: str, pin_sets: Mapping[str, Any], system: Mapping[str, Any]) -> str:
    release = f"{system['id']} {system['version']}"
    own = next((n for n, each in pin_sets.items() if each.get("system") == release), "distribution")
    if name == "auto":
        return own
    if pin_sets[name].get("system", release) != release:
        raise Refusal(
            f"testbed_pins: {name} names packages of {pin_sets[name]['system']}, but the host "
            f"runs {release}; use {own}"
        )
    return name


def _cases(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The suite's cases with `own` spelt out. A case that names the storage itself wins."""
    cases = settings["suite"]["cases"]
    named = {case_label(case) for case in cases}
    found = []
    for case in cases:
        if case["storage"] != storage.OWN:
            found.append(dict(case))
            continue
        spelt = [{**case, "storage": name} for name in storage.own(settings["storage"])]
        found += [each for each in spelt if case_label(each) not in named]
    return found


def _obstacle(
    case: Mapping[str, Any],
    stack: Mapping[str, Any],
    places: Mapping[str, Any],
    survey: Mapping[str, Any],
) -> str | None:
    place = places.get(case["storage"])
    return (
        _resource_obstacle(case["resources"], survey)
        or (storage.obstacle(case, place, survey) if place else None)
        or stacks.cannot_give(stack, case, place)
    )


def _resource_obstacle(resources: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    """An engine drops a limit that it cannot set, with no more than a warning."""
    for resource in resources:
        controller = _CONTROLLERS[resource]
        if controller not in survey["kernel"]["controllers"]:
            return (
                f"resources.{resource} needs the {controller} cgroup, which is off; boot the host "
                f"with cgroup_enable={controller} on its kernel command line"
            )
    cpus, memory = survey["hardware"]["cpus"], survey["hardware"]["memory"]
    asked = units.cpu_numbers(resources["cpuset"]) if "cpuset" in resources else cpus
    if not set(asked) <= set(cpus):
        has = units.cpuset(",".join(map(str, cpus)))
        return f"resources.cpuset is {resources['cpuset']}, but the host has CPUs {has}; use those"
    if resources.get("cpus", 0) > len(asked):
        return f"resources.cpus is {resources['cpus']}, but there are {len(asked)}; lower it"
    if "memory" in resources and units.size_bytes(resources["memory"]) > memory:
        has = units.mebibytes(memory)
        return f"resources.memory is {resources['memory']}, but the host has {has}; lower it"
    return None


def describe(plan: Mapping[str, Any]) -> str:
    skipped = {stack["name"]: stack["skip"] for stack in plan["stacks"] if stack["skip"]}
    cells = len(plan["cases"]) * len(plan["stacks"])
    left_out = sum(len({*skipped, *case["skip"]}) for case in plan["cases"])
    lines = [f"pin set {plan['pin_set']}; {cells} cells, {left_out} of them skipped"]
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
