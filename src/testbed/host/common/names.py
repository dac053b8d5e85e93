"""Names in messages."""

from __future__ import annotations

import difflib
from typing import Iterable

from ..model import CaseKey

# After the name of the baseline, for its second measurement.
CONTROL = "+control"
# From the weakest.
ISOLATIONS = ("none", "shared-kernel", "user-space-kernel", "virtual-machine", "enclave")


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that a name is unknown, and which valid one is nearest."""
    names = sorted(known)
    if not names:
        return f"unknown {kind} {name!r}; there is none to give here"
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0)[0]
    return f"unknown {kind} {name!r}; the nearest is {nearest!r} (valid: {', '.join(names)})"


def case_label(case: CaseKey) -> str:
    """A workload with its parameters and storage, in one line."""
    settings = {**case["params"], **(case.get("resources") or {})}
    if case.get("cache"):
        settings["cache"] = case["cache"]
    words = [case["workload"]]
    for key, value in settings.items():
        words.append(f"{key}={str(value).lower() if isinstance(value, bool) else value}")
    if case["storage"]:
        words.append(f"on {case['storage']}")
    return " ".join(words)
