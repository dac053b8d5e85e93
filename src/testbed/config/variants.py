"""Variants: a runtime with named settings. docs/stacks.md has the format."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import cast

from testbed.host.common import units
from testbed.host.engines import ENGINES
from testbed.host.model import (
    Interface,
    Variant,
    VariantSettings,
)
from testbed.host.model.stacks import GUEST_FILES
from testbed.host.runtimes import BY_INTERFACE
from testbed.host.runtimes.base import Family, Setting
from testbed.host.workloads.base import Param, one_of

from . import pins
from .source import Node, matching

_ISOLATIONS = ("shared-kernel", "user-space-kernel", "virtual-machine")
_KEYS = ("like", "runtime", "isolation", "interface", "flags", "settings", "needs_kvm")
_DEVICE = matching(r"/dev/[\w./-]+", "a path under /dev")


def _param(setting: Setting) -> Param:
    if setting.choices:
        return Param(one_of(*setting.choices), setting.default)
    if isinstance(setting.default, bool):
        return Param(units.switch, setting.default)
    return Param(units.whole, setting.default)


# By interface. A family that has settings also takes `kernel` and `initrd`, which name components.
SETTINGS: Mapping[str, Mapping[str, Param]] = {
    name: {key: _param(setting) for key, setting in family.settings.items()}
    for name, family in BY_INTERFACE.items()
}


def interface(variant: Variant) -> Interface:
    """How the variant's runtime is started and configured."""
    return variant.get("interface", "oci")


def family_of(variant: Variant) -> type[Family]:
    """The runtime family that the variant's interface selects."""
    return BY_INTERFACE[interface(variant)]


def starts_guest(variant: Variant) -> bool:
    """Whether it is a virtual machine that the testbed configures, and so gives its size."""
    return bool(family_of(variant).settings)


def needs_kvm(variant: Variant) -> bool:
    """Whether the variant runs only on a host with KVM."""
    return variant.get("needs_kvm", False) or variant.get("isolation") == "virtual-machine"


def settings(variant: Variant) -> VariantSettings:
    """The variant's settings with their defaults, without those that have no effect."""
    family = family_of(variant)
    defaults = cast(VariantSettings, {key: each.default for key, each in family.settings.items()})
    return family.effective_settings({**defaults, **variant.get("settings", {})})


def declared(
    setting: Node, shipped: Mapping[str, Variant], components: Collection[str]
) -> dict[str, Variant]:
    """Check `testbed_variants`, and return its variants by name."""
    engines = {engine.component for engine in ENGINES.values()}
    runtimes = [name for name in components if name not in engines]
    return {
        name: _variant(node, shipped, runtimes) for name, node in setting.named(pins.NAME).items()
    }


def known(
    setting: Node, shipped: Mapping[str, Variant], components: Collection[str]
) -> dict[str, Variant]:
    """The shipped variants, and those of `testbed_variants`."""
    return {**shipped, **declared(setting, shipped, components)}


def _variant(node: Node, shipped: Mapping[str, Variant], runtimes: Collection[str]) -> Variant:
    fields = node.fields((*_KEYS, "needs_device"))
    like = shipped[fields["like"].name("variant", shipped)] if "like" in fields else None
    inherited_flags = like.get("flags", {}) if like else {}
    readers: Mapping[str, Callable[[Node], object]] = {
        "runtime": lambda entry: entry.name("component", runtimes),
        "isolation": lambda entry: entry.name("isolation", _ISOLATIONS),
        "interface": lambda entry: entry.name("interface", SETTINGS),
        "needs_kvm": lambda entry: entry.read(units.switch),
        "needs_device": lambda entry: entry.axis(lambda item: item.read(_DEVICE)),
        "flags": lambda entry: {**inherited_flags, **pins.flags(entry)},
    }
    values: dict[str, object] = dict(like) if like else {}
    values.update({key: read(fields[key]) for key, read in readers.items() if key in fields})
    for key in ("runtime", "isolation"):
        if key not in values:
            raise node.error(f"the key {key!r} is missing; give it, or name a variant under `like`")
    variant = cast(Variant, values)
    own: VariantSettings = {}
    if "settings" in fields:
        own = _settings(fields["settings"], SETTINGS[interface(variant)], runtimes)
    variant["settings"] = {**variant.get("settings", {}), **own}
    problem = error(variant)
    if problem:
        raise node.error(problem)
    return variant


def _settings(
    node: Node, params: Mapping[str, Param], components: Collection[str]
) -> VariantSettings:
    """Check a variant's `settings` against those of its interface."""
    names = [*params, *GUEST_FILES] if params else []
    values = {
        key: entry.read(params[key].read) if key in params else entry.name("component", components)
        for key, entry in node.fields(names, "setting").items()
    }
    return cast(VariantSettings, values)


def error(variant: Variant) -> str | None:
    """Why a setting would have no effect, or the runtime would refuse it. None if all is valid."""
    kind = interface(variant)
    if kind != "oci" and variant.get("flags"):
        return f"a runtime with the interface {kind} takes no flags"
    if starts_guest(variant) and variant["isolation"] != "virtual-machine":
        return f"{kind} needs isolation: virtual-machine"
    return family_of(variant).settings_error(settings(variant), variant["settings"])


def nodes(stacks: Collection[str], variants: Mapping[str, Variant]) -> list[str]:
    """The device files that these stacks ask of a host."""
    wanted: set[str] = set()
    for name in stacks:
        variant = variants.get(name.rpartition("/")[2])
        if variant:
            wanted.update(variant.get("needs_device", []))
            if needs_kvm(variant):
                wanted.add("/dev/kvm")
    return sorted(wanted)
