"""Reads a suite's `stacks`, in which an entry may list values for a runtime's flags or settings.

Each combination of the values becomes a variant of its own. docs/settings.md has the format.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import cast

from testbed.host.model import ParamValue, Variant, VariantSettings
from testbed.host.model.stacks import GUEST_FILES

from . import pins, stack_names, variants
from .source import Node

COMBINATION_LIMIT = 256
# A variant's name is also that of a folder.
_LONGEST_NAME = 120


def stacks(node: Node, known: Mapping[str, Variant]) -> tuple[list[str], dict[str, Variant]]:
    """Return the names of a suite's stacks, and the variants that its sweeps define."""
    names: list[str] = []
    defined: dict[str, Variant] = {}
    valid = stack_names.names(known)
    for entry in node.items():
        if isinstance(entry.value, Mapping):
            found = []
            for name, variant in _sweep(entry, known):
                variant_name = name.rpartition("/")[2]
                other = defined.get(variant_name) or known.get(variant_name, variant)
                if _content(other) != _content(variant):
                    raise entry.error(
                        f"this makes the variant {variant_name}, and another variant has that "
                        "name; give one of them a different name under testbed_variants"
                    )
                defined[variant_name] = variant
                found.append(name)
        else:
            found = [entry.name("stack", valid)]
        for name in found:
            if name in names:
                raise entry.error(f"{name!r} is listed twice; remove one")
            names.append(name)
    return names, defined


def _content(variant: Variant) -> dict[str, object]:
    """The variant without its empty keys, which a lock file leaves out."""
    return {key: value for key, value in variant.items() if value}


def _sweep(entry: Node, known: Mapping[str, Variant]) -> Iterator[tuple[str, Variant]]:
    """Yield the stack's name and the variant for each combination of an entry's values."""
    fields = entry.fields(("stack", "flags", "settings"))
    entry.require("stack")
    stack = fields["stack"].name("stack", stack_names.names(known))
    base = known.get(stack.rpartition("/")[2])
    if base is None or "unsupported" in base or variants.interface(base) == "shim":
        raise entry.error(f"{stack} has no flags or settings; list it by its name alone")
    key, other = ("settings", "flags") if variants.starts_guest(base) else ("flags", "settings")
    if other in fields:
        raise fields[other].error(f"{stack} takes `{key}`, and no `{other}`")
    if key not in fields or not fields[key].value:
        raise entry.error(f"give the `{key}` to try, or list {stack} by its name alone")
    axes = _flag_axes(fields[key]) if key == "flags" else _setting_axes(fields[key], base)
    count = math.prod(map(len, axes.values()))
    if count > COMBINATION_LIMIT:
        raise entry.error(
            f"these are {count} combinations, and the limit is {COMBINATION_LIMIT}; use several "
            "entries, each with fewer lists"
        )
    for values in itertools.product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        name = _name(stack, chosen)
        if len(name) > _LONGEST_NAME:
            raise entry.error(
                f"the name {name:.60}... is too long; move the values that do not vary to a "
                "variant under testbed_variants"
            )
        variant = _with_flags(base, chosen) if key == "flags" else _with_settings(base, chosen)
        error = variants.error(variant)
        if error:
            raise entry.error(f"{name}: {error}. Use several entries to leave a combination out")
        yield name, variant


def _flag_axes(node: Node) -> dict[str, list[ParamValue]]:
    return {name: _axis(each, pins.flag_value) for name, each in node.named(pins.FLAG).items()}


def _setting_axes(node: Node, base: Variant) -> dict[str, list[ParamValue]]:
    params = variants.SETTINGS[variants.interface(base)]
    # The planner checks that a guest's file is a pinned component.
    return {
        name: _axis(each, params[name].read if name in params else pins.NAME)
        for name, each in node.fields([*params, *GUEST_FILES], "setting").items()
    }


def _axis(node: Node, reader: Callable[[object], ParamValue]) -> list[ParamValue]:
    return node.axis(partial(Node.read, reader=reader))


def _name(stack: str, chosen: Mapping[str, ParamValue]) -> str:
    """The stack's name with the values, in only those characters that every engine accepts."""
    words = " ".join(f"{key} {value}" for key, value in chosen.items())
    return "-".join([stack, *re.findall(r"[a-z0-9]+", words.lower())])


def _with_flags(base: Variant, chosen: Mapping[str, ParamValue]) -> Variant:
    variant = base.copy()
    variant["flags"] = {**base.get("flags", {}), **{k: str(v) for k, v in chosen.items()}}
    if base["isolation"] == "user-space-kernel" and "platform" in chosen:
        variant["needs_kvm"] = chosen["platform"] == "kvm"
    variant.setdefault("settings", {})
    return variant


def _with_settings(base: Variant, chosen: Mapping[str, ParamValue]) -> Variant:
    return {**base, "settings": cast(VariantSettings, {**base.get("settings", {}), **chosen})}
