"""Reads `testbed_labels`, the tags that run.json records and `testbed history` selects runs by."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from .source import Node, matching, text

_NAME = matching(r"\w[\w.-]{0,63}", "a label's name of letters, digits, '.', '_' and '-'")
_LONGEST_VALUE = 200


def _value(value: object) -> str:
    found = text(value)
    if not found or len(found) > _LONGEST_VALUE or not found.isprintable():
        raise ValueError(f"a label's value is one line of 1 to {_LONGEST_VALUE} characters")
    return found


def from_pairs(pairs: Iterable[str], origin: Node) -> dict[str, str]:
    """Read texts of the form NAME=VALUE. An error names `origin` as their place."""
    found: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise origin.error(f"{pair!r} is not NAME=VALUE, such as job=nightly")
        if name in found:
            raise origin.error(f"the label {name!r} is given twice; remove one")
        found[name] = value
    return read(replace(origin, value=found))


def read(setting: Node) -> dict[str, str]:
    """Read a mapping, or the text NAME=VALUE,NAME=VALUE, which `-e` can pass."""
    if isinstance(setting.value, str):
        return from_pairs(setting.value.split(","), setting)
    return {name: node.read(_value) for name, node in setting.named(_NAME).items()}
