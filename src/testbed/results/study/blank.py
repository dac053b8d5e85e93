"""Building a claim's record as it is before anything is measured."""

from __future__ import annotations

from typing import Literal

from testbed.config.study.claims import has_margin
from testbed.host.model import Check, Claim, Suite, Term
from testbed.results.study_records import ClaimRatio, ClaimRecord

from . import checks


def _published_verdict(claim: Claim) -> Literal["reproduced", "contradicted"] | None:
    """Judge a claim by the paper's own numbers, if it gives enough of them."""
    outcome = checks.all_of(
        checks.meets(check, check["published"], check["published"]) if check["published"] else None
        for check in claim["checks"]
    )
    if outcome is None or not claim["checks"]:
        return None
    return "reproduced" if outcome else "contradicted"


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
    return " and ".join(f"{name} {bound:.3g}" for name, bound in bounds if bound)


def _experiment(term: Term, suite: Suite) -> str | None:
    return next((case.get("experiment") for case in suite["cases"][term["cases"][0] :]), None)


def _ratio(check: Check, suite: Suite) -> ClaimRatio:
    of, to = check["of"], check["to"]
    labels = [_label(of, to), _label(to, of)]
    shared = [value for key, value in of["where"].items() if to["where"].get(key) == value]
    if of["metric"] == to["metric"]:
        shared.insert(0, " + ".join(of["metric"]))
    experiments = [_experiment(of, suite), _experiment(to, suite)]
    if experiments[0] != experiments[1]:
        labels = [f"{label} in {name}" for label, name in zip(labels, experiments, strict=True)]
    elif experiments[0]:
        shared.insert(0, experiments[0])
    return {
        "of": labels[0],
        "to": labels[1],
        "in": ", ".join(shared),
        "published": check["published"],
        "needs": _needs(check),
        "ratio": None,
        "low": None,
        "high": None,
    }


def record(claim: Claim, statement: str, suite: Suite, host: str | None) -> ClaimRecord:
    """Build the record of a claim that has not run. `statement` is the id of its statement."""
    terms = [term for check in claim["checks"] for term in (check["of"], check["to"])]
    doubts = filter(None, (claim["doubt"], *(term["doubt"] for term in terms)))
    return ClaimRecord(
        id=claim["id"],
        host=host,
        verdict="not-run",
        direction=None,
        size=None,
        setup=None,
        kind=claim["kind"],
        statement=statement,
        says=claim["says"],
        place=claim["place"],
        margin=claim.get("margin", "ours") if has_margin(claim["checks"]) else None,
        published_verdict=_published_verdict(claim),
        doubts=list(dict.fromkeys(doubts)),
        reason=None,
        rests_on=[],
        differences=[],
        flags=[],
        ratios=[_ratio(check, suite) for check in claim["checks"]],
    )
