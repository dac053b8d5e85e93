"""The words in which readers see a verdict. They name what was tested."""

from __future__ import annotations

from testbed.results.study_records import ClaimRecord, JointVerdict


def verdict(record: ClaimRecord | JointVerdict) -> str:
    """Put the verdict on a claim, a statement or a conclusion into a few words."""
    found, setup = record["verdict"], record.get("setup")
    if found == "not-run":
        return "not run"
    if setup == "trial" and record["direction"] == "fails":
        return "does not hold in this trial"
    if found == "inconclusive":
        return "inconclusive"
    if setup == "trial":
        return "holds in this trial"
    if setup == "differs":
        return "holds here" if found == "reproduced" else "does not hold here"
    return found
