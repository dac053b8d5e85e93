"""How many blocks a case gets: a fixed number, enough for a precision, or until it is decided."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from testbed.host.common import units
from testbed.host.decisions.verdicts import LEAST_PAIRS
from testbed.host.model import Case, Suite

from .source import Node

AUTO = "auto"
# The defaults of max_repetitions. With a budget, time is meant to be the limit.
_CAP, _CAP_WITH_BUDGET = 30, 300
NO_USE_FOR_CAP = "this caps the blocks of `repetitions: auto` or a `precision`; add one"


@dataclass(frozen=True)
class Blocks:
    """The keys `repetitions`, `precision` and `max_repetitions` of a suite or a workload."""

    # None for `auto`.
    count: int | None = 5
    precision: float | None = None
    cap: int | None = None
    has_budget: bool = False

    def overridden(self, fields: Mapping[str, Node]) -> Blocks:
        """Return these settings, with those that a suite or a workload sets in their place."""
        count, precision, cap = self.count, self.precision, self.cap
        if "repetitions" in fields:
            count = fields["repetitions"].read(_count)
        if "precision" in fields:
            precision = fields["precision"].read(units.percent)
        if "max_repetitions" in fields:
            cap = fields["max_repetitions"].read(units.count)
        if count is None and precision:
            raise (fields.get("precision") or fields["repetitions"]).error(
                "`repetitions: auto` stops at a verdict, and `precision` at a narrow interval; "
                "for a precision, give repetitions a number"
            )
        return Blocks(count, precision, cap, self.has_budget or "budget" in fields)

    def span(self, entry: Node, fields: Mapping[str, Node]) -> tuple[int, int]:
        """Return the fewest and the most blocks of a workload's cases."""
        least = self.count or LEAST_PAIRS
        if self.count and not self.precision:
            if "max_repetitions" in fields:
                raise fields["max_repetitions"].error(NO_USE_FOR_CAP)
            return least, least
        if self.cap and self.cap < least:
            raise entry.error(f"max_repetitions is below the {least} repetitions; raise it")
        usual = _CAP_WITH_BUDGET if self.has_budget and not self.count else _CAP
        return least, self.cap or max(least, usual)


def _count(value: object) -> int | None:
    if str(value).lower() == AUTO:
        return None
    try:
        return units.count(value)
    except ValueError as error:
        raise ValueError(f"{error}, or `auto`") from error


def with_budget(suite: Suite, seconds: float | None) -> Suite:
    """Apply `testbed_budget`, if it is set: every case is measured until it is decided."""
    if seconds is None:
        return suite
    cases: list[Case] = [
        {
            **case,
            "auto": True,
            "precision": None,
            "repetitions": LEAST_PAIRS,
            "max_repetitions": _CAP_WITH_BUDGET,
        }
        for case in suite["cases"]
    ]
    return {**suite, "cases": cases, "budget": seconds}
