"""The seal in host.json: which lines a host's sample files had when its run was closed.

Where the runner chooses the number of blocks, nothing else would show that the last ones are gone.
"""

from __future__ import annotations

import hashlib
import json
from typing import Iterable, Mapping

# These tell lines apart, and `testbed pack` changes none of them. Stored seals depend on the list.
_KEYS = ("raw", "stack", "block", "started_at", "status", "repeated", "broken")


def of(lines: Iterable[Mapping[str, object]]) -> str:
    """Return the seal of the lines of samples.jsonl, warmup.jsonl and profiles.jsonl, in turn."""
    digest = hashlib.sha256()
    for line in lines:
        digest.update(json.dumps([line.get(key) for key in _KEYS]).encode())
    return f"sha256:{digest.hexdigest()}"
