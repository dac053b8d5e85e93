"""A suite after reading: checked, in one spelling, and with its axes expanded into cases."""

from __future__ import annotations

from typing import Literal, TypedDict

from .cases import Case
from .images import SuppliedImage
from .stacks import Variant
from .studies import Study

# `program` and `client` are workload parameters.
StandInKind = Literal["engine", "variant", "storage", "program", "client"]


class DeclaredStandIn(TypedDict):
    """A substitute that a suite accepts for something that a host lacks. Part of `Suite`."""

    kind: StandInKind
    # The substitutes, in order of preference.
    use: list[str]


class _StandInOptional(TypedDict, total=False):
    # For an engine or a variant: each replaced stack, with the one that runs in its place.
    stacks: dict[str, str]
    # For the other kinds: the substitute, as the only item.
    use: list[str]


class StandIn(_StandInOptional):
    """A substitute that one host uses. The planner chooses it, and host.json records it."""

    kind: StandInKind


class _SuiteOptional(TypedDict, total=False):
    # The suite reader always writes the keys down to `peers`, but run.json need not have them.
    description: str | None
    # Whether the baseline is measured twice, to show the noise.
    control: bool
    # The difference that counts as negligible, as a fraction.
    margin: float | None
    seed: int | None
    # The images of the suite's own workloads, by name.
    images: dict[str, SuppliedImage]
    # The hosts that act as load generators.
    peers: list[str]
    # The seconds of measuring after which `repetitions: auto` adds no block.
    budget: float
    placement: Literal["auto"]
    # By the name of what each replaces.
    stand_ins: dict[str, DeclaredStandIn]
    study: Study
    # Those that its sweeps define, by name.
    variants: dict[str, Variant]
    # The factor by which the cases have already been shrunk.
    scale: float


class Suite(_SuiteOptional):
    """What to measure. The suite reader makes it for the planner, and run.json records it."""

    name: str
    stacks: list[str]
    # The stack that the others are compared with.
    baseline: str
    cases: list[Case]
