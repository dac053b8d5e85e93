"""Names that several packages share, and how names appear in messages."""

from __future__ import annotations

import difflib
import re
from typing import Iterable

from ..model import CaseKey

# The suffix of the control stack, which measures the baseline a second time.
CONTROL = "+control"
# The isolation levels, weakest first.
ISOLATIONS = ("none", "shared-kernel", "user-space-kernel", "virtual-machine", "enclave")
# The least likeness, from 0 to 1, at which one name is suggested for another.
_NEAR = 0.6


def _likeness(typed: str, known: str) -> float:
    """Return how alike two names are, from 0 to 1. A shared part, as `podman/`, is left out."""
    ours, theirs = (re.split(r"[/_.-]", name.lower()[:200]) for name in (typed, known))
    while len(ours) > 1 and len(theirs) > 1 and ours[0] == theirs[0]:
        del ours[0], theirs[0]
    while len(ours) > 1 and len(theirs) > 1 and ours[-1] == theirs[-1]:
        del ours[-1], theirs[-1]
    one, other = "-".join(ours), "-".join(theirs)
    ratio = difflib.SequenceMatcher(None, one, other).ratio()
    # Swapped letters in a short name, and a part of a long one, have a low ratio.
    if sorted(one) == sorted(other) or (len(one) > 2 and one in theirs):
        return max(ratio, _NEAR)
    return ratio


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that `name` is most likely a misspelling of, or None if none is."""
    likeness = {each: _likeness(name, each) for each in sorted(known)}
    near = [each for each in likeness if likeness[each] >= _NEAR]
    return max(near, key=likeness.__getitem__, default=None)


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Return the error message for an unknown name: the valid ones, and one that is near."""
    names = sorted(known)
    if not names:
        return f"unknown {kind} {name!r:.200}; there is none to give here"
    near = nearest(str(name), names)
    suggestion = f"; the nearest is {near!r}" if near else ""
    return f"unknown {kind} {name!r:.200}{suggestion} (valid: {', '.join(names)})"


def case_label(case: CaseKey) -> str:
    """Describe a case in one line: its workload, parameters and storage."""
    settings: dict[str, object] = dict(case["params"])
    for key, limit in (case.get("resources") or {}).items():
        settings[f"resources.{key}" if key in case["params"] else key] = limit
    if case.get("cache"):
        settings["cache"] = case["cache"]
    words = [case["workload"]]
    for key, value in settings.items():
        words.append(f"{key}={str(value).lower() if isinstance(value, bool) else value}")
    if case["storage"]:
        words.append(f"on {case['storage']}")
    return " ".join(words)
