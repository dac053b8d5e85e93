"""The type of an argument spec, and the checks that modules and actions add to Ansible's."""

from __future__ import annotations

from typing import Mapping, Sequence, TypedDict

_TEXT = ("str", "path")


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
    # Groups of those keys.
    required_one_of: Sequence[Sequence[str]]
    mutually_exclusive: Sequence[Sequence[str]]


def mistyped(spec: Mapping[str, Argument], given: Mapping[str, object]) -> list[str]:
    """Describe the wrong values that Ansible's validation would silently turn into text.

    The messages contain no value, since it may be a secret.
    """
    problems = []
    for name, entry in spec.items():
        if name not in given:
            continue
        value = given[name]
        if value is None and (entry.get("required") or entry.get("default") is not None):
            problems.append(f"argument '{name}' must not be null")
        elif entry.get("type") in _TEXT and isinstance(value, (dict, list)):
            problems.append(f"argument '{name}' must be a string, not a list or dictionary")
        elif entry.get("elements") in _TEXT and _has_other_than_text(value):
            problems.append(f"argument '{name}' must be a list of strings")
    return problems


def _has_other_than_text(items: object) -> bool:
    """Whether a list has an item that is null, a list or a dictionary."""
    if not isinstance(items, list):
        return False
    return any(item is None or isinstance(item, (dict, list)) for item in items)
