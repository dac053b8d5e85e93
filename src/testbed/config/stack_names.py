"""The names that a suite may give as its stacks."""

from __future__ import annotations

from collections.abc import Mapping

from testbed.host.engines import ENGINES
from testbed.host.model import ComponentRole, Variant
from testbed.host.model.stacks import GUEST_FILES

from . import variants

NATIVE = "native"


def _stands_alone(variant: Variant) -> bool:
    """Whether the variant is a stack by itself, without an engine."""
    return "runtime" not in variant or variants.family_of(variant).own_engine is not None


def names(known: Mapping[str, Variant]) -> list[str]:
    """Every valid stack name for these variants, such as `native` and `podman/runc`."""
    engines = [name for name, engine in ENGINES.items() if engine.component]
    alone = [name for name, variant in known.items() if _stands_alone(variant)]
    return [
        NATIVE,
        *alone,
        *(f"{e}/{name}" for e in engines for name in known if name not in alone),
    ]


def components(name: str, known: Mapping[str, Variant]) -> dict[ComponentRole, str]:
    """The names of the components that the stack `name` needs."""
    if name == NATIVE:
        return {}
    engine_name, _, variant_name = name.rpartition("/")
    variant = known[variant_name]
    engine = ENGINES[engine_name or variants.family_of(variant).own_engine or NATIVE]
    roles: dict[ComponentRole, str | None] = {
        "engine": engine.component,
        "loader": engine.loader,
        "runtime": variant.get("runtime"),
    }
    for role in GUEST_FILES:
        roles[role] = variants.settings(variant).get(role)
    return {role: component for role, component in roles.items() if component}
