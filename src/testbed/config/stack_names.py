"""The names that a suite may give as its stacks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.host.engines import ENGINES

from . import variants

NATIVE = "native"


def _stands_alone(variant: Mapping[str, Any]) -> bool:
    return "runtime" not in variant or variants.interface(variant) == "firecracker"


def names(known: Mapping[str, Any]) -> list[str]:
    engines = [name for name, engine in ENGINES.items() if engine.component]
    alone = [name for name, variant in known.items() if _stands_alone(variant)]
    return [
        NATIVE,
        *alone,
        *(f"{e}/{name}" for e in engines for name in known if name not in alone),
    ]
