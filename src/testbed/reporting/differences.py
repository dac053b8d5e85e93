"""Putting a difference into words, such as "5.4 times slower".

Every function takes a cost: a ratio that is above 1 if the stack is worse. All output goes through
them, so that a result has the same number and direction wherever it is shown.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from testbed.host.model import Better
from testbed.host.workloads import CPU_METRICS
from testbed.results.records import Ratio

# An interval that reaches further than this from 1 is given by its ends, and not as a percentage.
_WIDE = 0.25
# A ratio this near to 1 suggests no direction, so its interval stays a percentage up to _VERY_WIDE.
_NEAR, _VERY_WIDE = 0.1, 9


class Direction(NamedTuple):
    """The words for a cost above 1, and for one below 1."""

    worse: str
    better: str


SPEED = Direction("slower", "faster")
# For an area whose metrics have no words in common.
COST = Direction("costlier", "cheaper")


def direction(workload: str, metric: str, unit: str, better: Better) -> Direction:
    """Choose the words for a metric: times and rates are speeds, and all else is an amount."""
    if better == "higher":
        is_rate = unit.endswith("/s") or (workload, metric) == ("syscall", "index")
        return SPEED if is_rate else Direction("less", "more")
    if unit == "s" and metric not in CPU_METRICS:
        return SPEED
    return Direction("more", "less")


def as_cost(ratio: Ratio, better: Better) -> Ratio:
    """Turn the ratio of two values into a cost."""
    if better == "lower":
        return Ratio(ratio=ratio["ratio"], low=ratio["low"], high=ratio["high"])
    low, high = ratio["low"], ratio["high"]
    return Ratio(ratio=1 / ratio["ratio"], low=high and 1 / high, high=low and 1 / low)


def factor(cost: float) -> str:
    """Format how many times larger the larger side is. This is never below 1."""
    times = max(cost, 1 / cost)
    if times < 1.995:
        return f"{times:.2f}"
    if times < 9.95:
        return f"{times:.1f}"
    return f"{times:.0f}" if times < 1e6 else f"{times:.0e}"


def phrase(cost: float, words: Direction, times: str = " times") -> str:
    """Describe a cost, as in "5.4 times slower". Narrow tables pass "x" as `times`."""
    if factor(cost) == "1.00":
        return "no difference"
    return f"{factor(cost)}{times} {words.worse if cost > 1 else words.better}"


def _ends(least: float, most: float) -> str:
    """Format two factors, with more digits if they would look the same."""
    if factor(least) == factor(most) and most < 100:
        return f"{least:#.3g} to {most:#.3g}"
    return f"{factor(least)} to {factor(most)}"


def span(cost: Ratio, words: Direction, times: str = " times") -> str:
    """Describe a cost's interval, as in "4.9 to 6.0 times slower". Empty if it has none."""
    low, high = cost["low"], cost["high"]
    if low is None or high is None:
        return ""
    if low >= 1:
        return f"{_ends(low, high)}{times} {words.worse}"
    if high <= 1:
        return f"{_ends(1 / high, 1 / low)}{times} {words.better}"
    return f"{factor(low)}{times} {words.better} to {factor(high)}{times} {words.worse}"


def within(cost: Ratio) -> int | None:
    """Return the percentage that the difference stays within. None if the interval is too wide."""
    low, high = cost["low"], cost["high"]
    if low is None or high is None:
        return None
    reach = max(high, 1 / low) - 1
    is_near = max(cost["ratio"], 1 / cost["ratio"]) - 1 < _NEAR
    if reach > (_VERY_WIDE if is_near else _WIDE):
        return None
    return max(math.ceil(round(100 * reach, 6)), 1)


def known(cost: Ratio, words: Direction, times: str = " times") -> str:
    """Say what is known about a cost that has no verdict, as in "within 7%"."""
    if percent := within(cost):
        return f"within {percent}%"
    return span(cost, words, times) or f"{phrase(cost['ratio'], words, times)} in a single block"
