"""The order of samples, and the time that is left."""

from __future__ import annotations

import hashlib
from typing import Any, Mapping, Sequence

from ..common import units
from ..common.names import case_label


def block_order(seed: int, case: Mapping[str, Any], block: int, stacks: Sequence[str]) -> list[str]:
    """A shuffle by hash: the same on every Python, and whichever other stacks are skipped."""

    def rank(stack: str) -> bytes:
        return hashlib.sha256(f"{seed}|{case_label(case)}|{block}|{stack}".encode()).digest()

    return sorted(stacks, key=rank)


def blocks(case: Mapping[str, Any]) -> range:
    """Warm-up blocks come first, and have negative numbers."""
    return range(-case["warmup"], case["repetitions"])


def profiles(case: Mapping[str, Any]) -> int:
    return int(case["profile"] and case.get("profile_passes", 1))


class Forecast:
    """The time left: what the tools are told to run, plus the overhead seen so far."""

    def __init__(self, nominal: Sequence[float]) -> None:
        self.total = len(nominal)
        self.done = 0
        self._nominal_left = sum(nominal)
        self._overhead = 0.0

    def add(self, nominal: Sequence[float]) -> None:
        self.total += len(nominal)
        self._nominal_left += sum(nominal)

    def record(self, nominal: float, took: float) -> None:
        self.done += 1
        self._nominal_left -= nominal
        self._overhead += max(took - nominal, 0)

    def left(self) -> str:
        overhead = self._overhead / self.done if self.done else 1.0
        return units.clock(self._nominal_left + overhead * (self.total - self.done))
