"""A study's claims and values by method 1, which the first releases used.

Only `testbed verify` uses it, to derive an old summary again. Its results must never change.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from testbed.config import stand_ins
from testbed.host.common.names import unknown
from testbed.host.model import Check, Claim, MemoryPoint, Suite, Term
from testbed.results import statistics, stored_text
from testbed.results.cells import CPU_TIMES, Cell
from testbed.results.samples import Sample
from testbed.results.study_records import ClaimRatio, ClaimRecord, ClaimVerdict, Direction, Size

from .measured import Measured, Missing, Values

LEAST_SHARE, _PAGE = 0.1, 4096
# An outcome is True, False, or None for undecided.
_Outcome = bool | None
_VERDICTS: dict[_Outcome, ClaimVerdict] = {
    True: "reproduced",
    False: "contradicted",
    None: "inconclusive",
}
_DIRECTIONS: dict[_Outcome, Direction] = {True: "holds", False: "fails", None: "unclear"}
_SIZES: dict[_Outcome, Size] = {True: "matches", False: "differs", None: "unclear"}
# An `all_of` claim gets the first of these that any of its parts has.
_PRECEDENCE: tuple[ClaimVerdict, ...] = ("contradicted", "not-run", "inconclusive", "reproduced")


def _of_series(series: Sequence[MemoryPoint]) -> dict[str, float]:
    """Derive a study's memory metrics from the time series of a `density` sample."""
    first, last = series[0], series[-1]
    swapped = max(point["swap"] for point in series) - first["swap"]
    taken = first["available"] - last["available"] + last["swap"] - first["swap"]
    each = {"memory_taken": taken / last["sandboxes"]} if last.get("sandboxes") else {}
    return {**each, "swap_taken": max(swapped, _PAGE), "memory_available": first["available"]}


def _shares(prefix: str, parts: Mapping[str, float]) -> dict[str, float]:
    found = {f"{prefix}.{name}": max(share, LEAST_SHARE) for name, share in parts.items()}
    return {**found, prefix: sum(parts.values())}


def _metrics(sample: Sample) -> dict[str, float]:
    """Return a sample's metrics, and the derived ones that only studies use."""
    if sample.status != "ok":
        return {"completed": LEAST_SHARE} if sample.status == "failed" else {}
    found, evidence = {**sample.values, "completed": 100.0}, sample.evidence
    if "host_cpu" in evidence:
        found.update(_shares("host_cpu", {key: evidence["host_cpu"][key] for key in CPU_TIMES}))
    return {**found, **(_of_series(evidence["series"]) if "series" in evidence else {})}


def _blocks(measured: Measured, cell: Cell, metrics: Sequence[str]) -> dict[int, float]:
    tuned = measured.host.get("tuning", {}).get("swap")
    swap_off = tuned and tuned.get("steps")
    if "swap_taken" in metrics and (swap_off or not measured.host["hardware"]["swap"]):
        raise Missing(stored_text.NO_SWAP)
    if metrics[0].partition(".")[0] == "profile":
        by_block = {s.block: _shares("profile", parts) for s, parts in measured.profiles(cell)}
    else:
        by_block = {s.block: _metrics(s) for s in cell.samples if not s.repeated}
    found = {
        block: sum(figures[name] for name in metrics)
        for block, figures in by_block.items()
        if all(figures.get(name, 0) > 0 for name in metrics)
    }
    if found:
        return found
    if not cell.ok:
        raise Missing(f"{cell.stack} {cell.status}: {cell.samples[-1].reason}")
    offered = {name for figures in by_block.values() for name in figures}
    absent = next((name for name in metrics if name not in offered), None)
    cause = unknown("metric", absent, offered) if absent else "it was not above 0"
    raise Missing(f"{cell.stack} gave no {' + '.join(metrics)} in {cell.case.label}: {cause}")


def values(measured: Measured, term: Term) -> Values:
    """Return a term's value in each block. Raise `Missing` if it has none."""
    cells, used = measured.cells(term)
    each = [_blocks(measured, cell, term["metric"]) for cell in cells]
    common = sorted(set.intersection(*map(set, each)))
    if not common:
        raise Missing(f"{cells[0].stack} has no block with all of these cases; run it again")
    return Values({block: fmean(found[block] for found in each) for block in common}, cells, used)


def _unfair(cell: Cell, base: Cell) -> str | None:
    case, flags = cell.case.fields, {*cell.flags, *base.flags}
    one_sided = {*cell.flags} ^ {*base.flags}
    if "mismatch" in flags:
        return stored_text.MISMATCH
    if "not-evicted" in flags:
        return stored_text.NOT_EVICTED
    if "not-direct" in one_sided:
        return stored_text.NOT_DIRECT
    if "memory" in case["resources"] and "host-cached" in one_sided:
        return stored_text.CACHE_OUTSIDE_LIMIT
    if case["params"].get("direct") or case["params"].get("fsync"):
        if "host-cached" in flags:
            return stored_text.DEVICE_NOT_REACHED
        if "cache-unknown" in flags:
            return stored_text.DEVICE_UNKNOWN
    return None


class _Tested(NamedTuple):
    """A check, with the interval of its ratio."""

    check: Check
    low: float
    high: float

    def within(self, least: float, most: float, strict: bool = False) -> _Outcome:
        """Return True if the whole interval is within the bounds, and False if none of it is."""
        low, high = self.low, self.high
        if strict:
            inside, outside = least < low and high < most, high <= least or low >= most
        else:
            inside, outside = least <= low and high <= most, high < least or low > most
        if inside:
            return True
        return False if outside else None


def _all(outcomes: Iterable[_Outcome]) -> _Outcome:
    found = {*outcomes}
    if False in found:
        return False
    return None if None in found else True


def _direction(tested: Sequence[_Tested]) -> _Outcome:
    """Decide whether every ratio meets its bounds. A trend's step only has to not clearly fail."""
    outcomes = []
    for each in tested:
        check = each.check
        outcome = each.within(
            check.get("at_least", 0), check.get("at_most", math.inf), check.get("strict", False)
        )
        outcomes.append(outcome is not False if check.get("step") else outcome)
    return _all(outcomes)


def _sizes(tested: Sequence[_Tested]) -> list[_Outcome]:
    """Decide for each ratio that has a published value whether it is close to that."""
    outcomes = []
    for each in tested:
        published, factor = each.check["published"], 1 + each.check["within"]
        if published:
            outcomes.append(each.within(published / factor, published * factor))
    return outcomes


def _published_verdict(claim: Claim) -> Literal["reproduced", "contradicted"] | None:
    """Judge a claim by the paper's own numbers, if it gives enough of them."""
    checks = claim["checks"]
    known = [_Tested(c, c["published"], c["published"]) for c in checks if c["published"]]
    if not known:
        return None
    if not _direction(known):
        return "contradicted"
    return "reproduced" if all(c["published"] or c.get("step") for c in checks) else None


def _label(term: Term, other: Term) -> str:
    """Name one side of a check, with whatever distinguishes it from the other side."""
    words = [term["name"]]
    if term["metric"] != other["metric"]:
        words.append(" + ".join(term["metric"]))
    words += [value for key, value in term["where"].items() if other["where"].get(key) != value]
    return " ".join(words)


def _needs(check: Check) -> str:
    names = ("above", "below") if check.get("strict") else ("at least", "at most")
    bounds = zip(names, (check.get("at_least"), check.get("at_most")), strict=True)
    text = " and ".join(f"{name} {bound:.3g}" for name, bound in bounds if bound)
    return stored_text.TREND_STEP.format(bounds=text) if check.get("step") else text


def _unmeasured_ratio(check: Check) -> ClaimRatio:
    of, to = check["of"], check["to"]
    shared = [value for key, value in of["where"].items() if to["where"].get(key) == value]
    if of["metric"] == to["metric"]:
        shared.insert(0, " + ".join(of["metric"]))
    return {
        "of": _label(of, to),
        "to": _label(to, of),
        "in": ", ".join(shared),
        "published": check["published"],
        "needs": _needs(check),
        "ratio": None,
        "low": None,
        "high": None,
    }


def _not_run(claim: Claim, host: str | None) -> ClaimRecord:
    """Build a claim's record as it is before anything is measured."""
    terms = [term for check in claim["checks"] for term in (check["of"], check["to"])]
    doubts = filter(None, (claim["doubt"], *(term["doubt"] for term in terms)))
    return ClaimRecord(
        id=claim["id"],
        host=host,
        verdict="not-run",
        direction=None,
        size=None,
        kind=claim["kind"],
        says=claim["says"],
        place=claim["place"],
        published_verdict=_published_verdict(claim),
        doubts=list(dict.fromkeys(doubts)),
        reason=None,
        rests_on=[],
        flags=[],
        ratios=[_unmeasured_ratio(check) for check in claim["checks"]],
    )


def _pairs(of: Values, to: Values) -> list[tuple[float, float]]:
    return [(value, to.blocks[block]) for block, value in of.blocks.items() if block in to.blocks]


def _why_undecidable(check: Check, of: Values, to: Values) -> str | None:
    """Return why these values cannot decide a check, whatever their ratio is, or None."""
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
    return next(filter(None, (_unfair(*pair) for pair in pairs)), None)


def _failure(side: Values) -> str | None:
    failed = (s for cell in side.cells for s in cell.samples if s.status == "failed")
    return next((f"{sample.stack} failed: {sample.reason}" for sample in failed), None)


def _values(claim: Claim, measured: Measured) -> list[tuple[Values, Values]]:
    """Look up both sides of each check. Raise `Missing` if the host cannot test the claim."""
    found = []
    for check in claim["checks"]:
        of, to = values(measured, check["of"]), values(measured, check["to"])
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


def _substitutions(sides: Sequence[Values], measured: Measured) -> list[str]:
    """Describe the stand-ins and near versions that these values were measured with."""
    host = measured.host
    used = stand_ins.of(host)
    names = dict.fromkeys(name for side in sides for name in side.stand_ins)
    stacks = {side.cells[0].stack for side in sides} & host["stacks"].keys()
    components = {n for s in stacks for n in host["stacks"][s].get("components", {}).values()}
    near = [f"a near version of {n}" for n in host.get("near_versions", ()) if n in components]
    return [*(stand_ins.describe(name, used[name]) for name in names), *near]


def _judge(claim: Claim, measured: Measured, caveats: Sequence[str]) -> ClaimRecord:
    record, checks = _not_run(claim, measured.host["host"]), claim["checks"]
    try:
        sides = _values(claim, measured)
    except Missing as missing:
        return {**record, "reason": str(missing)}
    every = [side for pair in sides for side in pair]
    record["flags"] = sorted({flag for side in every for c in side.cells for flag in c.flags})
    if "emulated" in record["flags"]:
        return {**record, "reason": "its samples are emulated, and decide no claim"}
    record["rests_on"] = [*_substitutions(every, measured), *caveats]
    for ratio, (of, to) in zip(record["ratios"], sides, strict=True):
        if pairs := _pairs(of, to):
            found = statistics.paired(pairs).ratio()
            ratio["ratio"], ratio["low"], ratio["high"] = (
                found["ratio"],
                found["low"],
                found["high"],
            )
    tested = []
    for check, ratio, (of, to) in zip(checks, record["ratios"], sides, strict=True):
        if reason := _why_undecidable(check, of, to):
            return {**record, "verdict": "inconclusive", "reason": reason}
        # A check with enough blocks has an interval.
        assert ratio["low"] is not None
        assert ratio["high"] is not None
        tested.append(_Tested(check, ratio["low"], ratio["high"]))
    direction, sizes = _direction(tested), _sizes(tested)
    outcome = _all((direction, *sizes)) if claim["kind"] == "ratio" else direction
    record["verdict"] = _VERDICTS[outcome]
    record["direction"] = _DIRECTIONS[direction]
    record["size"] = _SIZES[_all(sizes)] if sizes else None
    if outcome is None:
        record["reason"] = stored_text.WIDE_INTERVAL
    elif checks[0]["of"]["metric"] == ["completed"]:
        record["reason"] = _failure(sides[0][0])
    return record


def _judge_all_of(claim: Claim, earlier: Sequence[ClaimRecord]) -> ClaimRecord:
    parts = [each for each in earlier if each["id"] in claim["parts"]]
    record = _not_run(claim, None)
    if parts:
        record["verdict"] = min((each["verdict"] for each in parts), key=_PRECEDENCE.index)
    record["rests_on"] = list(dict.fromkeys(item for each in parts for item in each["rests_on"]))
    record["flags"] = list(dict.fromkeys(flag for each in parts for flag in each["flags"]))
    if record["verdict"] != "reproduced":
        deciding = [each for each in parts if each["verdict"] == record["verdict"]]
        reason = stored_text.SAME_VERDICT.format(count=len(deciding), total=len(parts))
        record["reason"] = f"{reason}, such as {deciding[0]['id']}" if deciding else reason
    return record


def claims(suite: Suite, hosts: Sequence[Measured]) -> list[ClaimRecord]:
    """Judge each claim of a suite's study, on each host that has the claim's architecture."""
    found: list[ClaimRecord] = []
    caveats = [f"scale {suite['scale']:g}"] if "scale" in suite else []
    for claim in suite["study"]["claims"]:
        fitting = [h for h in hosts if claim["arch"] in (None, h.host["hardware"]["arch"])]
        if "parts" in claim:
            found.append(_judge_all_of(claim, found))
        elif not claim["checks"] or not fitting:
            no_host = f"the run has no results of an {claim['arch'] or 'inventory'} host; add one"
            found.append({**_not_run(claim, None), "reason": claim.get("reason") or no_host})
        else:
            found += [_judge(claim, measured, caveats) for measured in fitting]
    return found
