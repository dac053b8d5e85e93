"""Comparing stored JSON data with what is derived again."""

from __future__ import annotations

import math
from collections.abc import Iterator


def differences(stored: object, derived: object, path: str = "") -> Iterator[str]:
    """Yield each difference between two JSON values. `path` is their name in the messages.

    Floats only have to be close, since mathematical libraries differ in their last digits.
    """
    if isinstance(stored, dict) and isinstance(derived, dict):
        for key in {**stored, **derived}:
            below = f"{path}.{key}" if path else key
            yield from differences(stored.get(key), derived.get(key), below)
    elif isinstance(stored, list) and isinstance(derived, list):
        if len(stored) != len(derived):
            yield f"{path} has {len(stored)} entries, but {len(derived)} are derived"
        else:
            for index, pair in enumerate(zip(stored, derived, strict=True)):
                yield from differences(*pair, f"{path}[{index}]")
    elif stored != derived and not _close(stored, derived):
        yield f"{path} is {stored!r:.60}, but {derived!r:.60} is derived"


def _close(stored: object, derived: object) -> bool:
    if isinstance(stored, float) and isinstance(derived, float):
        return math.isclose(stored, derived, rel_tol=1e-9)
    return False
