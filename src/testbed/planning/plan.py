"""One host's plan: what to set up, what to measure, and why anything is left out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.host import workloads
from testbed.host.errors import Refusal
from testbed.host.names import CONTROL
from testbed.host.provision import boot

from . import cases, estimate, pins, setup, stacks, storage

# 64-bit Raspberry Pi OS calls itself Debian.
_SYSTEMS = {"debian": ("12", "13"), "ubuntu": ("20.04", "24.04")}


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
    places = {
        name: storage.resolve(name, settings["storage"], survey)
        for name in dict.fromkeys(case["storage"] for case in measured if case["storage"])
    }
    for case in measured:
        place = places.get(case["storage"])
        reasons = {s["name"]: cases.obstacle(case, s, place, settings, survey) for s in resolved}
        case["skip"] = {name: reason for name, reason in reasons.items() if reason}
    usable = [stack for stack in resolved if not stack["skip"]]
    run = [case for case in measured if any(s["name"] not in case["skip"] for s in usable)]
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
        "pins": {"name": pin_set, "components": pinned},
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


def describe(plan: Mapping[str, Any]) -> str:
    if plan["lends"]:
        return f"this host is the client of the others, at {plan['address']}, and measures nothing"
    skipped = {stack["name"]: stack["skip"] for stack in plan["stacks"] if stack["skip"]}
    cells = len(plan["cases"]) * len(plan["stacks"])
    left_out = sum(len({*skipped, *case["skip"]}) for case in plan["cases"])
    isolations = {s["name"]: s["isolation"] for s in plan["stacks"] if not s["skip"]}
    time = estimate.total(
        (case, estimate.seconds(case, [i for n, i in isolations.items() if n not in case["skip"]]))
        for case in plan["cases"]
    )
    lines = [f"pin set {plan['pin_set']}; {cells} cells, {left_out} of them skipped; {time}"]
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
