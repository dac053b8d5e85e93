"""The type of an argument spec, for modules and actions."""

from __future__ import annotations

from typing import Mapping, Sequence, TypedDict


class Argument(TypedDict, total=False):
    """One entry of an Ansible argument spec."""

    type: str
    elements: str
    required: bool
    default: object
    choices: Sequence[object]
    no_log: bool
    # The keys of a dictionary, or of each dictionary in a list. They are optional by default.
    options: Mapping[str, Argument]
