"""`repetitions: auto`: choosing the further blocks, once every case has had its first ones."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Callable, Iterator, NamedTuple, Sequence

from ..model import ShippedPlan
from . import schedule
from .tally import CellKey, Open, Tally

# Without a budget, measuring ends when a further sample gains less than this share of a verdict.
_LEAST_GAIN = 0.0115
# With one, the time is there to be used, for each question that has this chance in what is left.
_LEAST_CHANCE = 0.25


class Block(NamedTuple):
    """One further block of the cases that are measured together."""

    number: int
    cells: list[CellKey]
    # How many comparisons and checks it is for.
    questions: int


def _chance(each: Open, further: int) -> float:
    return each.question.chance(each.question.pairs + further)


class Steering:
    """Gives blocks to the questions that are open and can still be settled, the cheapest first.

    `seconds_left` tells what remains of the budget.
    """

    def __init__(self, plan: ShippedPlan, tally: Tally, seconds_left: Callable[[], float]) -> None:
        self._cases, self._tally, self._seconds_left = plan["cases"], tally, seconds_left
        self._groups = {n: group for group in schedule.groups(plan) for n in group}

    def blocks(self) -> Iterator[Block]:
        """Yield blocks until nothing more can be settled. Add each one's samples to the tally."""
        yield from self._replacements()
        while True:
            wanted = self._wanted(self._tally.open())
            if not wanted:
                return
            group = self._group(min(wanted, key=lambda each: self._shared_cost(each, wanted)))
            # Changing to another case may mean new files and a new warm-up, so it stays a while.
            for number in range(self._next_block(group), 2 * self._next_block(group)):
                wanted = self._wanted([q for q in self._tally.open() if self._group(q) is group])
                if not wanted:
                    break
                cells = sorted({cell for each in wanted for cell in each.cells})
                if self._seconds(cells) > self._seconds_left():
                    wanted = [min(wanted, key=self._cost)]
                    cells = sorted(wanted[0].cells)
                yield Block(number, cells, len(wanted))

    def _replacements(self) -> Iterator[Block]:
        """Yield a block for each of a case's first ones that an incidental failure has cost."""
        for number, case in enumerate(self._cases):
            for _ in range(case["repetitions"]):
                cells, block = self._tally.short_of_blocks(number), self._tally.next_block[number]
                if cells and block < case["max_repetitions"]:
                    yield Block(block, cells, len(cells) - 1)

    def _group(self, each: Open) -> Sequence[int]:
        return self._groups[each.cells[0][0]]

    def _next_block(self, group: Sequence[int]) -> int:
        return max(self._tally.next_block[n] for n in group if "auto" in self._cases[n])

    def _seconds(self, cells: Sequence[CellKey]) -> float:
        return sum(map(self._tally.seconds, cells))

    def _blocks_left(self, each: Open) -> int:
        cap = min(self._cases[number]["max_repetitions"] for number, _ in each.cells)
        affordable = self._seconds_left() / self._seconds(each.cells)
        return int(min(cap - self._next_block(self._group(each)), affordable))

    def _wanted(self, questions: Sequence[Open]) -> list[Open]:
        """Return the questions that are worth a further block."""
        if math.isfinite(self._seconds_left()):
            return [q for q in questions if _chance(q, self._blocks_left(q)) >= _LEAST_CHANCE]
        by_cases = defaultdict(list)
        for each in questions:
            gain = self._gain(each)
            if gain >= _LEAST_GAIN:
                by_cases[frozenset(number for number, _ in each.cells)].append((each, gain))
        # The questions about one case share the cost of its baseline's samples.
        wanted = []
        for cases, members in by_cases.items():
            cells = {cell for each, _ in members for cell in each.cells}
            if sum(gain for _, gain in members) >= _LEAST_GAIN * len(cells) / len(cases):
                wanted += [each for each, _ in members]
        return wanted

    def _gain(self, each: Open) -> float:
        """Return the most that a block adds to the chance of a verdict, over the next ones."""
        further = {min(2**power, self._blocks_left(each)) for power in range(7)}
        return max((_chance(each, more) / more for more in further if more > 0), default=0)

    def _cost(self, each: Open) -> float:
        """Return the seconds after which a question is as likely settled as not."""
        needed = each.question.blocks_needed(0.5) or math.inf
        return (needed - each.question.pairs) * self._seconds(each.cells)

    def _shared_cost(self, each: Open, wanted: Sequence[Open]) -> float:
        """Return `_cost`, with each cell's time divided among the questions that need that cell."""
        shares = (
            self._tally.seconds(cell) / sum(cell in other.cells for other in wanted)
            for cell in each.cells
        )
        return self._cost(each) * sum(shares) / self._seconds(each.cells)
