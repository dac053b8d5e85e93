"""Judging claims, on ratios and their intervals. docs/studies.md states the rules."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from testbed.config import stand_ins
from testbed.results import statistics
from testbed.results.comparisons import unfair

from .measured import LEAST_SHARE, Measured, Missing, Values

_VERDICTS = {True: "reproduced", False: "contradicted", None: "inconclusive"}
_DIRECTIONS = {True: "holds", False: "fails", None: "unclear"}
_SIZES = {True: "matches", False: "differs", None: "unclear"}
# Any part with one of these gives it to the whole, the earlier first.
_PRECEDENCE = ("contradicted", "not-run", "inconclusive", "reproduced")


def _meets(low: float, high: float, bounds: Mapping[str, Any]) -> bool | None:
    """True if the whole interval is within the bounds, and False if none of it is."""
    least, most = bounds.get("at_least", 0), bounds.get("at_most", math.inf)
    if bounds.get("strict"):
        inside, outside = least < low and high < most, high <= least or low >= most
    else:
        inside, outside = least <= low and high <= most, high < least or low > most
    return True if inside else False if outside else None


def _every(outcomes: Iterable[bool | None]) -> bool | None:
    found = {*outcomes}
    return False if False in found else None if None in found else True


def _direction(checks: Sequence[Mapping[str, Any]], found: Sequence[Any]) -> bool | None:
    met = ((c, _meets(r["low"], r["high"], c)) for c, r in zip(checks, found, strict=True))
    return _every(outcome is not False if c.get("step") else outcome for c, outcome in met)


def _sizes(checks: Sequence[Mapping[str, Any]], found: Sequence[Any]) -> list[bool | None]:
    outcomes = []
    for check, ratio in zip(checks, found, strict=True):
        if check["published"]:
            factor = 1 + check["within"]
            near = {"at_least": check["published"] / factor, "at_most": check["published"] * factor}
            outcomes.append(_meets(ratio["low"], ratio["high"], near))
    return outcomes


def _by_its_own_figures(claim: Mapping[str, Any]) -> str | None:
    checks = claim["checks"]
    known = [check for check in checks if check["published"]]
    outcome = _direction(known, [dict.fromkeys(("low", "high"), c["published"]) for c in known])
    whole = all(check["published"] or check.get("step") for check in checks)
    return _VERDICTS[outcome] if known and (whole or not outcome) else None


def _sides(check: Mapping[str, Any]) -> dict[str, str]:
    """Each side's name, with what tells it from the other."""
    of, to = check["of"], check["to"]
    labels = {}
    for key, term, other in (("of", of, to), ("to", to, of)):
        words = [term["name"], *[" + ".join(term["metric"])] * (of["metric"] != to["metric"])]
        words += [value for k, value in term["where"].items() if other["where"].get(k) != value]
        labels[key] = " ".join(words)
    shared = [value for key, value in of["where"].items() if to["where"].get(key) == value]
    metric = [" + ".join(of["metric"])] * (of["metric"] == to["metric"])
    return {**labels, "in": ", ".join((*metric, *shared))}


def _blank(claim: Mapping[str, Any], host: str | None) -> dict[str, Any]:
    terms = [check[side] for check in claim["checks"] for side in ("of", "to")]
    doubts = filter(None, (claim["doubt"], *(term["doubt"] for term in terms)))
    return {
        **{"id": claim["id"], "host": host, "verdict": "not-run", "direction": None, "size": None},
        **{key: claim[key] for key in ("kind", "says", "place")},
        "published_verdict": _by_its_own_figures(claim),
        "doubts": list(dict.fromkeys(doubts)),
        **{"reason": None, "rests_on": [], "flags": []},
        "ratios": [
            {**_sides(check), "published": check["published"], "needs": _needs(check)}
            | dict.fromkeys(("ratio", "low", "high"))
            for check in claim["checks"]
        ],
    }


def _needs(check: Mapping[str, Any]) -> str:
    names = ("above", "below") if check.get("strict") else ("at least", "at most")
    bounds = zip(names, (check.get("at_least"), check.get("at_most")), strict=True)
    text = " and ".join(f"{name} {bound:.3g}" for name, bound in bounds if bound)
    return f"perhaps {text}" if check.get("step") else text


def _pairs(of: Values, to: Values) -> list[tuple[float, float]]:
    return [(value, to.blocks[block]) for block, value in of.blocks.items() if block in to.blocks]


def _obstacle(check: Mapping[str, Any], of: Values, to: Values) -> str | None:
    """Why these numbers decide nothing, whatever they are."""
    if len(_pairs(of, to)) < statistics.LEAST_PAIRS:
        return f"fewer than {statistics.LEAST_PAIRS} blocks have both sides"
    if check["of"]["metric"] == ["completed"]:
        return None
    least = LEAST_SHARE * len(check["of"]["metric"]) * 1.001
    is_share = check["of"]["metric"][0].startswith(("host_cpu.", "profile."))
    if is_share and max(*of.blocks.values(), *to.blocks.values()) <= least:
        return "on both sides the share is too small to measure"
    others = {cell.case: cell for cell in to.cells}
    pairs = [(cell, others.get(cell.case, cell)) for cell in of.cells]
    pairs += [(cell, cell) for cell in to.cells if all(cell is not other for _, other in pairs)]
    return next(filter(None, (unfair(*pair) for pair in pairs)), None)


def _failure(side: Values) -> str | None:
    failed = (s for cell in side.cells for s in cell.samples if s.status == "failed")
    return next((f"{sample.stack} failed: {sample.reason}" for sample in failed), None)


def _values(claim: Mapping[str, Any], measured: Measured) -> list[tuple[Values, Values]]:
    found = []
    for check in claim["checks"]:
        of, to = measured.of(check["of"]), measured.of(check["to"])
        barred = {*of.stand_ins, *to.stand_ins} & {*claim.get("without_stand_in", ())}
        if barred:
            raise Missing(f"it is about {min(barred)} itself, and a stand-in cannot decide it")
        cells = [[(cell.case, cell.stack) for cell in side.cells] for side in (of, to)]
        if cells[0] == cells[1] and check["of"]["metric"] == check["to"]["metric"]:
            raise Missing("a stand-in or the scale has made both of its sides the same")
        if check["to"]["metric"] == ["completed"] and not all(cell.ok for cell in to.cells):
            raise Missing(f"the side to compare with failed too: {_failure(to)}")
        found.append((of, to))
    if measured.host["emulated"]:
        raise Missing("the host is emulated, and its samples decide no claim")
    return found


def _judge(claim: Mapping[str, Any], measured: Measured, caveats: Sequence[str]) -> dict[str, Any]:
    record, checks = _blank(claim, measured.host["host"]), claim["checks"]
    try:
        sides = _values(claim, measured)
    except Missing as missing:
        return {**record, "reason": str(missing)}
    every = [side for pair in sides for side in pair]
    record["flags"] = sorted({flag for side in every for c in side.cells for flag in c.flags})
    if "emulated" in record["flags"]:
        return {**record, "reason": "its samples are emulated, and decide no claim"}
    used = stand_ins.of(measured.host)
    names = dict.fromkeys(name for side in every for name in side.stand_ins)
    proofs = [measured.host["stacks"].get(side.cells[0].stack, {}) for side in every]
    parts = {name for proof in proofs for name in proof.get("components", {}).values()}
    near = [f"a near version of {n}" for n in measured.host.get("near_versions", ()) if n in parts]
    record["rests_on"] = [*(stand_ins.describe(n, used[n]) for n in names), *near, *caveats]
    for ratio, (of, to) in zip(record["ratios"], sides, strict=True):
        ratio.update(statistics.paired(_pairs(of, to)).ratio() if _pairs(of, to) else {})
    obstacles = (_obstacle(check, *pair) for check, pair in zip(checks, sides, strict=True))
    if reason := next(filter(None, obstacles), None):
        return {**record, "verdict": "inconclusive", "reason": reason}
    direction, sizes = _direction(checks, record["ratios"]), _sizes(checks, record["ratios"])
    outcome = _every((direction, *sizes)) if claim["kind"] == "ratio" else direction
    record.update(verdict=_VERDICTS[outcome], direction=_DIRECTIONS[direction])
    record["size"] = _SIZES[_every(sizes)] if sizes else None
    if outcome is None:
        record["reason"] = "an interval reaches both sides of its bound; raise repetitions"
    elif checks[0]["of"]["metric"] == ["completed"]:
        record["reason"] = _failure(sides[0][0])
    return record


def _of_parts(claim: Mapping[str, Any], earlier: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    parts = [each for each in earlier if each["id"] in claim["parts"]]
    verdict = min((each["verdict"] for each in parts), key=_PRECEDENCE.index, default="not-run")
    record = {**_blank(claim, None), "verdict": verdict}
    for key in ("rests_on", "flags"):
        record[key] = list(dict.fromkeys(item for each in parts for item in each[key]))
    deciding = [each for each in parts if each["verdict"] == verdict]
    if verdict != "reproduced":
        record["reason"] = f"so are {len(deciding)} of its {len(parts)} parts" + "".join(
            f", such as {each['id']}" for each in deciding[:1]
        )
    return record


def of(suite: Mapping[str, Any], hosts: Sequence[Measured]) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    for claim in suite["study"]["claims"]:
        found += list(_on_each_host(claim, suite, hosts, found))
    return found


def _on_each_host(
    claim: Mapping[str, Any],
    suite: Mapping[str, Any],
    hosts: Sequence[Measured],
    earlier: Sequence[Mapping[str, Any]],
) -> Iterator[dict[str, Any]]:
    fitting = [each for each in hosts if claim["arch"] in (None, each.host["hardware"]["arch"])]
    if "parts" in claim:
        yield _of_parts(claim, earlier)
    elif not claim["checks"] or not fitting:
        lacking = f"the run has no results of an {claim['arch'] or 'inventory'} host; add one"
        yield {**_blank(claim, None), "reason": claim.get("reason") or lacking}
    else:
        scale = [f"scale {suite['scale']:g}"] if "scale" in suite else []
        yield from (_judge(claim, measured, scale) for measured in fitting)
