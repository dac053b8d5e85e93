"""The order in which samples are taken, and the estimate of the time that is left."""

from __future__ import annotations

import hashlib
from typing import Iterable, Sequence

from ..common import units
from ..common.names import case_label
from ..model import Case, CaseKey, Plan
from . import case_files


def block_order(seed: int, case: CaseKey, block: int, stacks: Sequence[str]) -> list[str]:
    """Return the stacks in the shuffled order in which one block measures them.

    It sorts by a hash, so the order is the same on every Python, and whichever stacks are skipped.
    """

    def rank(stack: str) -> bytes:
        return hashlib.sha256(f"{seed}|{case_label(case)}|{block}|{stack}".encode()).digest()

    return sorted(stacks, key=rank)


def groups(plan: Plan) -> list[list[int]]:
    """Return the indexes of the plan's cases, in the groups that take their blocks in turn.

    Cases that a claim compares or averages are in one group, so that drift hits them alike.
    """
    first = list(range(len(plan["cases"])))
    for check in plan.get("checks", ()):
        joined = {first[number] for number in (*check["of"]["cases"], *check["to"]["cases"])}
        first = [min(joined) if each in joined else each for each in first]
    found: dict[int, list[int]] = {}
    for number, each in enumerate(first):
        found.setdefault(each, []).append(number)
    return list(found.values())


def case_order(seed: int, cases: Sequence[Case], block: int, group: Iterable[int]) -> list[int]:
    """Return a group's cases in the shuffled order of one block.

    Those that can share their files stay together.
    """

    def rank(number: int) -> list[bytes]:
        case = cases[number]
        texts = (case_files.needs(case), case_label(case))
        return [hashlib.sha256(f"{seed}|{block}|{text}".encode()).digest() for text in texts]

    return sorted(group, key=rank)


def blocks(case: Case) -> range:
    """Return a case's block numbers. Warm-up blocks come first, and are negative."""
    return range(-case["warmup"], case["repetitions"])


def profiles(case: Case) -> int:
    """Return the number of profile passes of each of a case's cells."""
    return case.get("profile_passes", 1) if case["profile"] else 0


class Forecast:
    """Estimates the time left in a run: the tools' set run times, plus the overhead so far.

    `nominal` has each sample's set run time in seconds, which is 0 for fixed work.
    """

    def __init__(self, nominal: Sequence[float]) -> None:
        self.total = len(nominal)
        self.done = 0
        self._nominal_left = sum(nominal)
        self._overhead = 0.0

    def add(self, nominal: Sequence[float]) -> None:
        """Add samples that are still to be taken."""
        self.total += len(nominal)
        self._nominal_left += sum(nominal)

    def record(self, nominal: float, took: float) -> None:
        """Count one sample as done, which took `took` seconds."""
        self.done += 1
        self._nominal_left -= nominal
        self._overhead += max(took - nominal, 0)

    def left(self) -> str:
        """Return the estimated time left, as H:MM:SS."""
        overhead = self._overhead / self.done if self.done else 1.0
        return units.clock(self._nominal_left + overhead * (self.total - self.done))
