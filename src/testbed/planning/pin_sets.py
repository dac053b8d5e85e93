"""Chooses one host's pins.

The inventory's own pins override the chosen pin set, which overrides the set of the host's
distribution.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from testbed.artifacts import bundle
from testbed.config import pins
from testbed.host.common.errors import Refusal
from testbed.host.model import Arch, Pin, PinSet, Settings, System

from .host_requirements import architecture


def _name(name: str, sets: Mapping[str, PinSet], system: System) -> str:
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


def _for_bundle(pin: Pin, bundle_path: str | None, arch: Arch) -> Pin:
    """The pin, or its former version if the bundle holds that one instead."""
    current = pin.copy()
    former = current.pop("former", None)
    if former is None or not bundle_path:
        return current
    held = bundle.manifest(Path(bundle_path))["files"]
    for candidate in (current, former):
        if f"downloads/{pins.cache_name(candidate['digests'][arch])}" in held:
            return candidate.copy()
    return current


def choose(
    settings: Settings, sets: Mapping[str, PinSet], system: System
) -> tuple[str, dict[str, Pin], list[str]]:
    """Return the host's pin set name, all its pins, and the components that use a near version."""
    name = _name(settings["pins"], sets, system)
    chosen, own = sets[name], sets[_name("auto", sets, system)]["components"]
    arch = architecture(system)
    of_set = {**chosen["components"], **chosen.get(arch, {})}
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
    pinned = {key: _for_bundle(pin, settings.get("bundle"), arch) for key, pin in pinned.items()}
    consented = near.keys() - settings["components"].keys()
    return name, pinned, sorted({*consented, *settings.get("near_before", ())})


def components(sets: Mapping[str, PinSet]) -> set[str]:
    """The names of all components that any of the pin sets has."""
    return {name for each in sets.values() for name in each["components"]}
