"""Grouping a study's claims by the sentence of the paper that they test."""

from __future__ import annotations

from testbed.host.model import Claim, Study


def of(study: Study) -> dict[str, list[Claim]]:
    """Group the claims that share `says` and `place`. The key is the id of a group's first."""
    groups: dict[tuple[str, str], list[Claim]] = {}
    for claim in study["claims"]:
        groups.setdefault((claim["says"], claim["place"]), []).append(claim)
    return {claims[0]["id"]: claims for claims in groups.values()}
