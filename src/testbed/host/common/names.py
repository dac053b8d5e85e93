"""Names that several packages share, and how names appear in messages."""

from __future__ import annotations

import difflib
from typing import Iterable

from ..model import CaseKey

# The suffix of the control stack, which measures the baseline a second time.
CONTROL = "+control"
# The isolation levels, weakest first.
ISOLATIONS = ("none", "shared-kernel", "user-space-kernel", "virtual-machine", "enclave")


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Return the error message for an unknown name, with the nearest valid one."""
    names = sorted(known)
    if not names:
        return f"unknown {kind} {name!r}; there is none to give here"
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0)[0]
    return f"unknown {kind} {name!r}; the nearest is {nearest!r} (valid: {', '.join(names)})"


def case_label(case: CaseKey) -> str:
    """Describe a case in one line: its workload, parameters and storage."""
    settings = {**case["params"], **(case.get("resources") or {})}
    if case.get("cache"):
        settings["cache"] = case["cache"]
    words = [case["workload"]]
    for key, value in settings.items():
        words.append(f"{key}={str(value).lower() if isinstance(value, bool) else value}")
    if case["storage"]:
        words.append(f"on {case['storage']}")
    return " ".join(words)
