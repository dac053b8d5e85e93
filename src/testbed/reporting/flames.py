"""Turning a profile's folded stacks into a call tree, for the report's flame graphs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path

from testbed.results import profiles

# Narrower frames could not be seen, and deeper ones would fill the page.
_LEAST_SHARE, _DEEPEST = 0.005, 48


@dataclass
class Frame:
    """One function in a call tree. Its weight includes that of the functions that it calls."""

    name: str
    weight: int = 0
    callees: dict[str, Frame] = field(default_factory=dict)

    def prune(self, least: float) -> None:
        """Drop the callees that weigh less than `least`, and sort the rest by weight."""
        kept = sorted(self.callees.items(), key=lambda item: -item[1].weight)
        self.callees = {name: frame for name, frame in kept if frame.weight >= least}
        for frame in self.callees.values():
            frame.prune(least)


def tree(folded: Path, programs: Sequence[str]) -> Frame:
    """Build the call tree of a file of folded stacks, without idle time and tiny frames."""
    root = Frame("all that was not idle")
    for stack, weight in profiles.read(folded):
        if weight and profiles.category(stack, programs):
            frame = root
            frame.weight += weight
            # Code without symbols gives long runs of one name.
            for name, _ in islice(groupby(stack.split(";")), _DEEPEST):
                frame = frame.callees.setdefault(name, Frame(name))
                frame.weight += weight
    root.prune(_LEAST_SHARE * root.weight)
    return root
