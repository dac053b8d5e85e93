"""`testbed recommend`: ranking stacks by a desirability function. docs/commands.md defines it."""

from __future__ import annotations

import math
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypedDict

from testbed.host.common import units
from testbed.host.common.errors import Refusal
from testbed.host.common.names import CONTROL, ISOLATIONS, unknown

from . import areas, statistics
from .comparisons import Comparison
from .records import Interval
from .statistics import Estimate
from .summary import Analysis

# By area and stack, the comparisons that count.
_Fair = Mapping[tuple[str, str], Sequence[Comparison]]
# By area and stack, the number of samples that count against the stack.
_Failed = Counter[tuple[str, str]]


class AreaScore(TypedDict):
    """How a stack does in one area. Part of `RankedStack`."""

    # As a multiple of the baseline's.
    cost: float
    # The lowest cost of any ranked stack divided by this one, so 1 is the best. A stack with
    # failures in the area gets 0.
    score: float


class RankedStack(Interval):
    """One stack of a ranking. The interval is that of its cost."""

    stack: str
    # Its isolation class, which is `none` for the stack `native`.
    isolation: str
    # The weighted geometric means of its areas' scores and of their costs.
    desirability: float
    cost: float
    areas: dict[str, AreaScore]
    # How many of its samples in these areas count against it.
    failed: int


class DroppedCase(TypedDict):
    """A case that counts for no stack, because this stack has no fair comparison in it."""

    # Its label.
    case: str
    stack: str


class Recommendation(TypedDict):
    """The output of `testbed recommend --json`."""

    host: str
    baseline: str
    # By area. They add up to 1.
    weights: dict[str, float]
    # The best stack is first.
    ranking: list[RankedStack]
    # False if the first stack's interval overlaps another's, or if it lacks a case or failed.
    clear: bool
    # By stack, why it is not ranked.
    left_out: dict[str, str]
    dropped: list[DroppedCase]
    # The flags of the comparisons that count.
    flags: list[str]


def _normalized(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _weights(given: Sequence[str], measured: Sequence[str]) -> dict[str, float]:
    """Parse the --weight options into fractions that add up to 1."""
    known, found = {_normalized(area): area for area in measured}, {}
    for text in given:
        name, _, number = text.rpartition("=")
        if _normalized(name) not in known:
            raise Refusal(f"--weight {text}: {unknown('measured area', name or text, measured)}")
        try:
            found[known[_normalized(name)]] = 0 if number == "0" else units.number(number)
        except ValueError as error:
            raise Refusal(f"--weight {text}: {error}") from error
    found = found or dict.fromkeys(measured, 1)
    if not any(found.values()):
        raise Refusal("--weight: every weight is 0; give one above 0")
    return {area: weight / sum(found.values()) for area, weight in found.items() if weight}


def chosen_host(analysis: Analysis, name: str | None) -> str:
    """The host to rank on: the one that is named, or else the only one."""
    hosts = [*dict.fromkeys(each.cell.case.host for each in analysis.comparisons)]
    if not hosts:
        raise Refusal("nothing was compared with the baseline; choose another with --baseline")
    if name is None and len(hosts) > 1:
        raise Refusal(f"choose one of {', '.join(hosts)} with --host")
    if name is not None and name not in hosts:
        raise Refusal(f"--host: {unknown('host', name, hosts)}")
    if (name or hosts[0]) not in analysis.results.hosts:
        raise Refusal("the stacks' isolation is in host.json; give a whole run folder")
    return name or hosts[0]


def _failures(analysis: Analysis, host: str) -> _Failed:
    failed: _Failed = Counter()
    for case, cells in analysis.cases.items():
        if case.host == host:
            for cell in cells:
                failed[case.area, cell.stack] += len(cell.failures)
    return failed


def _remedy(fair: _Fair, stacks: Sequence[str]) -> str:
    """Say how to rank some of `stacks`, which are isolated enough but lack an area."""
    for stack in stacks:
        measured = [area for (area, name), found in fair.items() if found and name == stack]
        if measured:
            options = " ".join(f"-w {shlex.quote(f'{area}=1')}" for area in measured)
            return f"to rank by the areas that {stack} has, give {options}"
    return "ask for a weaker --isolation, or measure other stacks"


def _candidates(
    analysis: Analysis, host: str, fair: _Fair, weights: Mapping[str, float], least: str
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the isolation of each stack that qualifies, and the reason of each that does not."""
    isolations: dict[str, str] = {}
    left_out: dict[str, str] = {}
    failed, incomplete = _failures(analysis, host), []
    for stack, record in analysis.results.hosts[host]["stacks"].items():
        if stack.endswith(CONTROL):
            continue
        isolation = "none" if stack == "native" else record["isolation"]
        missing = [a for a in weights if stack != analysis.baseline and not fair.get((a, stack))]
        if ISOLATIONS.index(isolation) < ISOLATIONS.index(least):
            left_out[stack] = f"its isolation is {isolation}"
        elif missing:
            incomplete.append(stack)
            left_out[stack] = record.get("reason") or f"no fair comparison in {', '.join(missing)}"
            if count := sum(failed[area, stack] for area in missing):
                left_out[stack] += f", where {count} of its samples failed"
        else:
            isolations[stack] = isolation
    if not isolations:
        reasons = "; ".join(f"{stack}: {why}" for stack, why in left_out.items())
        raise Refusal(f"no stack qualifies ({reasons}); {_remedy(fair, incomplete)}")
    return isolations, left_out


def rank(
    analysis: Analysis, host: str | None, weights: Sequence[str], least: str
) -> Recommendation:
    """Rank one host's stacks, using only the cases that all of them measured.

    Each of `weights` is AREA=N. `least` is the weakest isolation class to accept.
    """
    host = chosen_host(analysis, host)
    fair = {
        (area, stack): found.used
        for (name, area, stack), found in analysis.areas.items()
        if name == host and not stack.endswith(CONTROL)
    }
    shares = _weights(weights, [*dict.fromkeys(a for (a, _), found in fair.items() if found)])
    isolations, left_out = _candidates(analysis, host, fair, shares, least)

    costs: dict[str, dict[str, Estimate]] = {stack: {} for stack in isolations}
    others = [stack for stack in isolations if stack != analysis.baseline]
    flags: set[str] = set()
    for area in shares:
        sets = [{each.cell.case for each in fair[area, stack]} for stack in others]
        common = set.intersection(*sets) if sets else set()
        if others and not common:
            raise Refusal(f"the stacks have no case of {area} in common; give it no weight")
        for stack in isolations:
            used = [each for each in fair.get((area, stack), ()) if each.cell.case in common]
            costs[stack][area] = areas.cost(used) if used else Estimate(0)
            flags.update(flag for each in used for flag in each.flags)
    dropped = [
        DroppedCase(case=case.label, stack=stack)
        for area in shares
        for stack in others
        for case in analysis.areas[host, area, stack].left_out
    ]
    ranking = _ranking(costs, shares, isolations, _failures(analysis, host))
    first, rivals = ranking[0], [each for each in ranking[1:] if not each["failed"]]
    ahead = all(first["high"] and each["low"] and first["high"] < each["low"] for each in rivals)
    is_whole = not first["failed"] and all(each["stack"] != first["stack"] for each in dropped)
    return Recommendation(
        host=host,
        baseline=analysis.baseline,
        weights=shares,
        ranking=ranking,
        clear=ahead and is_whole,
        left_out=left_out,
        dropped=dropped,
        flags=sorted(flags),
    )


def _ranking(
    costs: Mapping[str, Mapping[str, Estimate]],
    shares: Mapping[str, float],
    isolations: Mapping[str, str],
    failed: _Failed,
) -> list[RankedStack]:
    """Rank the stacks. The samples that survived say nothing about one that failed."""
    best = {
        area: min((each[area].mean for s, each in costs.items() if not failed[area, s]), default=0)
        for area in shares
    }
    ranking = []
    for stack, each in costs.items():
        scores = {
            area: 0 if failed[area, stack] else math.exp(best[area] - each[area].mean)
            for area in shares
        }
        overall = statistics.combined([(shares[area], each[area]) for area in shares]).ratio()
        ranking.append(
            RankedStack(
                stack=stack,
                isolation=isolations[stack],
                desirability=math.prod(scores[area] ** shares[area] for area in shares),
                cost=overall["ratio"],
                low=overall["low"],
                high=overall["high"],
                areas={
                    area: AreaScore(cost=each[area].ratio()["ratio"], score=scores[area])
                    for area in shares
                },
                failed=sum(failed[area, stack] for area in shares),
            )
        )
    return sorted(ranking, key=lambda entry: (entry["failed"], entry["cost"]))
