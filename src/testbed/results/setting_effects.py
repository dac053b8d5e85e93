"""What each setting gains: the difference between two stacks that differ in nothing else."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict

from testbed.host.model import StackRecord
from testbed.host.model.stacks import GUEST_FILES

from . import trade_offs
from .metric_cases import Difference, MetricCases
from .trade_offs import DEFAULT, IsolationChange


class Effect(TypedDict):
    """What one change of one setting does."""

    setting: str
    # Its values. A flag that is not set is `default`.
    before: str
    after: str
    # The stacks that have them.
    stack_before: str
    stack_after: str
    cost: Difference
    isolation: IsolationChange
    # What the new value means. None if the testbed does not know it.
    meaning: str | None


def differing(first: str, second: str, stacks: Mapping[str, StackRecord]) -> list[str] | None:
    """The settings in which two stacks differ. None if their engines or runtimes differ."""
    one, other = stacks[first], stacks[second]
    if first.rpartition("/")[0] != second.rpartition("/")[0]:
        return None
    if one.get("runtime") != other.get("runtime") or one["isolation"] != other["isolation"]:
        return None
    # A guest lacks a setting only if another makes it meaningless, as 9p does with `cache`.
    meaningless = {*one.get("settings", {})} ^ {*other.get("settings", {})}
    meaningless -= {*GUEST_FILES}
    was, now = trade_offs.options(one), trade_offs.options(other)
    return [
        key for key in {**was, **now} if was.get(key) != now.get(key) and key not in meaningless
    ]


def _value(stack: StackRecord, setting: str) -> str:
    return trade_offs.options(stack).get(setting, DEFAULT)


def of(
    measured: MetricCases, ranked: Sequence[str], stacks: Mapping[str, StackRecord]
) -> list[Effect]:
    """List the effects, with the largest gain first. `ranked` has the best stack first.

    Each value is compared with the setting's default, or else with the suite's first value. If it
    was measured beside several values of other settings, those of the best stack are used.
    """
    in_suite = [name for name in measured.analysis.stacks if name in ranked]
    pairs: dict[tuple[str, ...], tuple[str, str, str]] = {}
    for name in ranked:
        neighbours: dict[str, list[str]] = {}
        for other in in_suite:
            keys = differing(name, other, stacks)
            if keys and len(keys) == 1:
                neighbours.setdefault(keys[0], [name]).append(other)
        for setting, group in neighbours.items():
            group.sort(key=lambda s: (_value(stacks[s], setting) != DEFAULT, in_suite.index(s)))
            first, *others = group
            runtime = (name.rpartition("/")[0], str(stacks[name].get("runtime")))
            for other in others:
                values = (_value(stacks[first], setting), _value(stacks[other], setting))
                if values[0] != values[1]:
                    pairs.setdefault((*runtime, setting, *values), (setting, first, other))
    costs = measured.differences([(after, before) for _, before, after in pairs.values()])
    effects = []
    for (setting, before, after), cost in zip(pairs.values(), costs, strict=True):
        known = trade_offs.of(stacks[after], setting)
        effects.append(
            Effect(
                setting=setting,
                before=_value(stacks[before], setting),
                after=_value(stacks[after], setting),
                stack_before=before,
                stack_after=after,
                cost=cost,
                isolation=trade_offs.change(stacks[before], stacks[after], setting),
                meaning=known.meaning if known else None,
            )
        )
    return sorted(effects, key=lambda effect: effect["cost"]["ratio"])
