"""The names that a suite may give as its stacks."""

from __future__ import annotations

from collections.abc import Mapping

from testbed.host.engines import ENGINES
from testbed.host.model import Variant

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
