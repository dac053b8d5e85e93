"""`testbed recommend`: stacks ranked by a desirability function. docs/commands.md states it."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from testbed.host.common import units
from testbed.host.common.errors import Refusal
from testbed.host.common.names import CONTROL, ISOLATIONS, unknown

from . import areas, statistics
from .statistics import Estimate
from .summary import Analysis


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _weights(given: Sequence[str], measured: Sequence[str]) -> dict[str, float]:
    known, found = {_plain(area): area for area in measured}, {}
    for text in given:
        name, _, figure = text.rpartition("=")
        if _plain(name) not in known:
            raise Refusal(f"--weight {text}: {unknown('measured area', name or text, measured)}")
        try:
            found[known[_plain(name)]] = 0 if figure == "0" else units.number(figure)
        except ValueError as error:
            raise Refusal(f"--weight {text}: {error}") from error
    found = found or dict.fromkeys(measured, 1)
    if not any(found.values()):
        raise Refusal("--weight: every weight is 0; give one above that")
    return {area: weight / sum(found.values()) for area, weight in found.items() if weight}


def _host(analysis: Analysis, name: str | None) -> str:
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


def rank(
    analysis: Analysis, host: str | None, weights: Sequence[str], least: str
) -> dict[str, Any]:
    host = _host(analysis, host)
    fair = {
        (area, stack): found.used
        for (name, area, stack), found in analysis.areas.items()
        if name == host and not stack.endswith(CONTROL)
    }
    shares = _weights(weights, [*dict.fromkeys(a for (a, _), found in fair.items() if found)])
    classes, left_out = {}, {}
    for stack, proof in analysis.results.hosts[host]["stacks"].items():
        isolation = "none" if stack == "native" else proof["isolation"]
        lacks = [a for a in shares if stack != analysis.baseline and not fair.get((a, stack))]
        if ISOLATIONS.index(isolation) < ISOLATIONS.index(least):
            left_out[stack] = f"its isolation is {isolation}"
        elif lacks:
            left_out[stack] = proof.get("reason") or f"no fair comparison in {', '.join(lacks)}"
        else:
            classes[stack] = isolation
    left_out = {stack: why for stack, why in left_out.items() if not stack.endswith(CONTROL)}
    if not classes:
        reasons = "; ".join(f"{stack}: {why}" for stack, why in left_out.items())
        raise Refusal(f"no stack qualifies ({reasons}); ask for less, or measure others")

    costs: dict[str, dict[str, Estimate]] = {stack: {} for stack in classes}
    others = [stack for stack in classes if stack != analysis.baseline]
    flags: set[str] = set()
    for area in shares:
        sets = [{each.cell.case for each in fair[area, stack]} for stack in others]
        common = set.intersection(*sets) if sets else set()
        if others and not common:
            raise Refusal(f"the stacks have no case of {area} in common; give it no weight")
        for stack in classes:
            used = [each for each in fair.get((area, stack), ()) if each.cell.case in common]
            costs[stack][area] = areas.cost(used) if used else Estimate(0)
            flags.update(flag for each in used for flag in each.flags)
    dropped = [
        {"case": case.label, "stack": stack}
        for area in shares
        for stack in others
        for case in analysis.areas[host, area, stack].left_out
    ]
    ranking = _ranking(costs, shares, classes)
    first, *rest = ranking
    clear = all(first["high"] and each["low"] and first["high"] < each["low"] for each in rest)
    clear = clear and all(each["stack"] != first["stack"] for each in dropped)
    found = {"host": host, "baseline": analysis.baseline, "weights": shares, "ranking": ranking}
    return {
        **found,
        "clear": clear,
        "left_out": left_out,
        "dropped": dropped,
        "flags": sorted(flags),
    }


def _ranking(
    costs: Mapping[str, Mapping[str, Estimate]],
    shares: Mapping[str, float],
    classes: Mapping[str, str],
) -> list[dict[str, Any]]:
    best = {area: min(each[area].mean for each in costs.values()) for area in shares}
    ranking = []
    for stack, each in costs.items():
        scores = {area: math.exp(best[area] - each[area].mean) for area in shares}
        overall = statistics.combined([(shares[area], each[area]) for area in shares]).ratio()
        ranking.append(
            {
                **{"stack": stack, "isolation": classes[stack]},
                "desirability": math.prod(scores[area] ** shares[area] for area in shares),
                **{"cost": overall["ratio"], "low": overall["low"], "high": overall["high"]},
                "areas": {
                    a: {"cost": each[a].ratio()["ratio"], "score": scores[a]} for a in shares
                },
            }
        )
    return sorted(ranking, key=lambda entry: entry["cost"])
