"""A suite's cases on one host: fitted to it, and with the reason for each stack that cannot."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from testbed.config import storage_names
from testbed.host import workloads
from testbed.host.common import units
from testbed.host.common.names import case_label
from testbed.host.runtimes.vm import guest
from testbed.host.workloads import served
from testbed.host.workloads.base import Offer

from . import guests, reboots, stacks, storage

_CONTROLLERS = {"cpus": "cpu", "cpuset": "cpuset", "memory": "memory"}
_Stacks = Sequence[Mapping[str, Any]]


def stacks_of(case: Mapping[str, Any], every: _Stacks) -> _Stacks:
    return [stack for stack in every if stack["name"] in case.get("stacks", [stack["name"]])]


def measured(case: Mapping[str, Any], every: _Stacks) -> _Stacks:
    return [s for s in stacks_of(case, every) if not s["skip"] and s["name"] not in case["skip"]]


def _offer(
    case: Mapping[str, Any], settings: Mapping[str, Any], survey: Mapping[str, Any]
) -> Offer:
    resources, hardware = case["resources"], survey["hardware"]
    cpus = units.cpu_numbers(resources["cpuset"]) if "cpuset" in resources else hardware["cpus"]
    arch = survey["system"]["package_arch"]
    supplied = [name for name, image in settings["images"].items() if image["arch"] == arch]
    return Offer(
        cpus=math.ceil(resources.get("cpus", len(cpus))),
        memory=units.size_bytes(resources.get("memory", hardware["memory"])),
        host_memory=hardware["memory"],
        cache=hardware["cache"],
        images=(*settings["optional_images"], *supplied),
    )


def fitted(
    settings: Mapping[str, Any], survey: Mapping[str, Any], with_guests: _Stacks = ()
) -> list[dict[str, Any]]:
    """With `own` and `auto` spelt out. A case that spells them out itself wins.

    `with_guests` are the usable stacks that start a guest. A case of theirs gets the guest's size,
    and its `auto` threads fit that under every stack.
    """
    cases = settings["suite"]["cases"]
    named = {case_label(case) for case in cases}
    found: dict[str, dict[str, Any]] = {}
    for case in cases:
        workload, offer = workloads.of(case), _offer(case, settings, survey)
        if stacks_of(case, with_guests) and not case["resources"].keys() & {"cpus", "cpuset"}:
            offer = replace(offer, cpus=min(offer.cpus, guests.USUAL_CPUS))
        params = workload.fit(case["params"], offer)
        own = case["storage"] == storage_names.OWN
        for name in storage.own(settings["storage"]) if own else [case["storage"]]:
            spelt = {**case, "params": params, "storage": name, "image": workload.image(params)}
            if case_label(spelt) == case_label(case) or case_label(spelt) not in named:
                _join(found.setdefault(case_label(spelt), spelt), spelt)
    for case in found.values():
        if stacks_of(case, with_guests):
            offer = _offer(case, settings, survey)
            case["guest"] = guests.for_case(case, offer, survey["hardware"])
    return list(found.values())


def _join(first: dict[str, Any], other: Mapping[str, Any]) -> None:
    """A scale or a stand-in can make two cases one, which then has the stacks of both."""
    if "stacks" in first and "stacks" in other:
        first["stacks"] = list(dict.fromkeys((*first["stacks"], *other["stacks"])))
    else:
        first.pop("stacks", None)


def host_obstacle(
    case: Mapping[str, Any],
    place: Mapping[str, Any] | None,
    settings: Mapping[str, Any],
    survey: Mapping[str, Any],
) -> str | None:
    """Why the host can run the case under no stack."""
    workload = workloads.of(case)
    return (
        _resource_obstacle(case["resources"], survey)
        or (storage.skip_reason(case, place, survey) if place else None)
        or workload.skip_reason(case["params"], _offer(case, settings, survey))
        or _client_obstacle(workload.client(case["params"]), settings["suite"]["peers"])
    )


def obstacle(
    case: Mapping[str, Any],
    stack: Mapping[str, Any],
    place: Mapping[str, Any] | None,
    settings: Mapping[str, Any],
    survey: Mapping[str, Any],
) -> str | None:
    workload, offer = workloads.of(case), _offer(case, settings, survey)
    if stack["guest"]:
        size = guest.size(guest.sized(stack, case), case["resources"])
        offer = replace(offer, memory=size.mebibytes << 20)
    return (
        host_obstacle(case, place, settings, survey)
        or stacks.cannot_give(stack, case, place)
        or workload.skip_reason(case["params"], offer)
        or _image_obstacle(settings["images"].get(case["image"]), stack, survey)
        or (_network_obstacle(stack) if workload.client(case["params"]) else None)
    )


def _client_obstacle(client: str | None, peers: Collection[str]) -> str | None:
    if served.is_peer(client) and client not in peers:
        return f"its client runs on a second host; add one named `{client}` to the inventory"
    return None


def _image_obstacle(
    image: Mapping[str, Any] | None, stack: Mapping[str, Any], survey: Mapping[str, Any]
) -> str | None:
    if image and image["arch"] != survey["system"]["package_arch"]:
        return f"{image['file']} is for {image['arch']}; add an entry with an image for this host"
    if image and image.get("lacks") and stack["interface"] == "firecracker":
        return f"Firecracker's guest needs {', '.join(image['lacks'])}; add that to {image['file']}"
    return None


def _network_obstacle(stack: Mapping[str, Any]) -> str | None:
    if stack["flags"].get("network") == "none":
        return (
            "this build of gVisor has its network stack turned off; set testbed_pins to gvisor-go "
            "or upstream, or measure gvisor-hostnet"
        )
    return None


def _resource_obstacle(resources: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    """An engine drops a limit that it cannot set, with no more than a warning."""
    for resource in resources:
        controller = _CONTROLLERS[resource]
        if controller not in survey["kernel"]["controllers"]:
            return f"resources.{resource} needs {reboots.missing_controller(controller, survey)}"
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
