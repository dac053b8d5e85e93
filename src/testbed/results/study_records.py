"""The types of a study's part of summary.json."""

from typing import Literal, TypedDict

from testbed.host.model import ClaimKind

ClaimVerdict = Literal["reproduced", "contradicted", "inconclusive", "not-run"]
# Whether the measured ratios are within a claim's bounds.
Direction = Literal["holds", "fails", "unclear"]
# Whether the measured ratios are close to the published ones.
Size = Literal["matches", "differs", "unclear"]
DeviationGroup = Literal["method", "machine", "version", "parameter"]
# `unstated` means that the paper does not say.
DeviationStatus = Literal["same", "different", "unstated"]

# The class syntax cannot be used, since `in` is a keyword.
ClaimRatio = TypedDict(
    "ClaimRatio",
    {
        # The labels of the numerator and the denominator, and of what the two have in common.
        "of": str,
        "to": str,
        "in": str,
        "published": float | None,
        # The bounds that the ratio has to meet, in words.
        "needs": str,
        # The measured ratio and its 95% interval.
        "ratio": float | None,
        "low": float | None,
        "high": float | None,
    },
)
ClaimRatio.__doc__ = "The result of one check of a claim. Part of `ClaimRecord`."


class ClaimRecord(TypedDict):
    """The verdict on one claim of a paper, on one host. An entry of the summary's `claims`."""

    id: str
    # None for a claim that combines others, and for one that no host can test.
    host: str | None
    verdict: ClaimVerdict
    direction: Direction | None
    size: Size | None
    kind: ClaimKind
    # The claim in words, and where the paper makes it.
    says: str
    place: str
    # The verdict that the paper's own numbers give, if it has them.
    published_verdict: Literal["reproduced", "contradicted"] | None
    # Why the published statement or its numbers are uncertain.
    doubts: list[str]
    # Why it has this verdict, where the ratios do not show that.
    reason: str | None
    # The stand-ins, near versions and scale that the verdict depends on.
    rests_on: list[str]
    flags: list[str]
    ratios: list[ClaimRatio]


class FigureEntry(TypedDict):
    """One stack's published and measured value, in its row's unit. Part of `FigureRowRecord`."""

    # The paper's name for the stack.
    name: str
    published: float | None
    measured: float | None


class FigureRowRecord(TypedDict):
    """One row of a `FigureRecord`."""

    label: str
    unit: str
    entries: list[FigureEntry]


class FigureRecord(TypedDict):
    """A paper's table or chart, with one host's values. An entry of the summary's `figures`."""

    title: str
    # Why the published values are uncertain.
    doubt: str | None
    chart: Literal["curves", "bars"] | None
    # None if no host has the figure's architecture.
    host: str | None
    rows: list[FigureRowRecord]


class Deviation(TypedDict):
    """One fact of a host's setup beside the paper's. An entry of the summary's `deviations`."""

    host: str
    group: DeviationGroup
    what: str
    published: str | None
    here: str
    status: DeviationStatus


class StudySummary(TypedDict):
    """The keys that a study adds to summary.json."""

    # The citation of the paper.
    reference: str
    claims: list[ClaimRecord]
    figures: list[FigureRecord]
    deviations: list[Deviation]
