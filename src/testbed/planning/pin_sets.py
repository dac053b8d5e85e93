"""Which pins one host gets: those of its pin set, over its system's, under the inventory's."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testbed.artifacts import bundle
from testbed.config import pins
from testbed.host.common.errors import Refusal


def _name(name: str, sets: Mapping[str, Any], system: Mapping[str, Any]) -> str:
    release = f"{system['id']} {system['version']}"
    own = next((n for n, each in sets.items() if each.get("system") == release), "distribution")
    if name == "auto":
        return own
    if sets[name].get("system", release) != release:
        raise Refusal(
            f"testbed_pins: {name} names packages of {sets[name]['system']}, but the host "
            f"runs {release}; use {own}"
        )
    return name


def _for_bundle(
    pin: Mapping[str, Any], settings: Mapping[str, Any], system: Mapping[str, Any]
) -> dict[str, Any]:
    """The pin, or its former version if the bundle holds that one instead."""
    current = {key: value for key, value in pin.items() if key != "former"}
    if "former" not in pin or not settings.get("bundle"):
        return current
    held = bundle.manifest(Path(settings["bundle"]))["files"]
    for candidate in (current, pin["former"]):
        if f"downloads/{pins.cache_name(candidate['digests'][system['package_arch']])}" in held:
            return dict(candidate)
    return current


def choose(
    settings: Mapping[str, Any], sets: Mapping[str, Any], system: Mapping[str, Any]
) -> tuple[str, dict[str, Any], list[str]]:
    """The set's name, every pin, and the names of those that are a near version."""
    name = _name(settings["pins"], sets, system)
    chosen, own = sets[name], sets[_name("auto", sets, system)]["components"]
    of_set = {**chosen["components"], **chosen.get(system["package_arch"], {})}
    near = {k: pin["near"] for k, pin in of_set.items() if "near" in pin and settings["near"]}
    pinned = {
        # Distributions have no Kata, Firecracker or CRI-O.
        **sets["upstream"]["components"],
        **own,
        **(sets[chosen["like"]]["components"] if "like" in chosen else {}),
        **of_set,
        **near,
        **settings["components"],
    }
    pinned = {key: _for_bundle(pin, settings, system) for key, pin in pinned.items()}
    consented = near.keys() - settings["components"].keys()
    return name, pinned, sorted({*consented, *settings.get("near_before", ())})


def components(sets: Mapping[str, Any]) -> set[str]:
    return {name for each in sets.values() for name in each["components"]}
