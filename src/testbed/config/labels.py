"""Reads `testbed_labels`, the tags that run.json records and `testbed history` selects runs by."""

from __future__ import annotations

from dataclasses import replace

from .source import Node, matching, text

_NAME = matching(r"\w[\w.-]{0,63}", "a label's name of letters, digits, '.', '_' and '-'")
_LONGEST_VALUE = 200


def _value(value: object) -> str:
    found = text(value)
    if not found or len(found) > _LONGEST_VALUE or not found.isprintable():
        raise ValueError(f"a label's value is one line of 1 to {_LONGEST_VALUE} characters")
    return found


def read(setting: Node) -> dict[str, str]:
    """Read a mapping, or the text NAME=VALUE,NAME=VALUE, which `-e` can pass."""
    if isinstance(setting.value, str):
        pairs: dict[str, str] = {}
        for pair in setting.value.split(","):
            name, equals, value = (part.strip() for part in pair.partition("="))
            if not equals:
                raise setting.error(f"{pair!r} is not NAME=VALUE, such as job=nightly")
            if name in pairs:
                raise setting.error(f"the label {name!r} is given twice; remove one")
            pairs[name] = value
        setting = replace(setting, value=pairs)
    return {name: node.read(_value) for name, node in setting.named(_NAME).items()}
