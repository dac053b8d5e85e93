"""The text of a daemon.json, edited so that Docker reads every other setting as before.

Docker merges the objects of a key that is given twice, and Python's `json` would keep only the
last. So all settings but `runtimes` stay text, in their order.
"""

from __future__ import annotations

import json
import re
from typing import Mapping, NamedTuple, Sequence

_SEPARATORS = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    """A key of a JSON object, with the text of its value."""

    key: str
    text: str


def members(text: str) -> list[Member]:
    """Split the text of a valid JSON object. A blank text has no members."""
    found: list[Member] = []
    decoder, body = json.JSONDecoder(), text.strip()[1:-1]

    def skip(position: int) -> int:
        gap = _SEPARATORS.match(body, position)
        return gap.end() if gap else position

    position = skip(0)
    while position < len(body):
        key, position = decoder.raw_decode(body, position)
        start = skip(position)
        end = decoder.raw_decode(body, start)[1]
        found.append(Member(key, body[start:end]))
        position = skip(end)
    return found


def runtimes(text: str) -> dict[str, str]:
    """Return the text of each runtime. Of two with one name, Docker takes the later."""
    objects = [member.text for member in members(text) if member.key == "runtimes"]
    return dict(entry for each in objects for entry in members(each))


def _object(entries: Sequence[Member], indent: str) -> str:
    lines = [f"\n{indent}  {json.dumps(entry.key)}: {entry.text}" for entry in entries]
    return f"{{{','.join(lines)}\n{indent}}}"


def with_runtimes(text: str, entries: Mapping[str, str]) -> str:
    """Return the text with one `runtimes` that holds `entries`, or with none if they are empty."""
    old = members(text)
    new = [member for member in old if member.key != "runtimes"]
    if entries:
        place = [*(member.key for member in old), "runtimes"].index("runtimes")
        value = _object([Member(*entry) for entry in entries.items()], "  ")
        new.insert(place, Member("runtimes", value))
    return _object(new, "") + "\n"


def same_settings(one: str, other: str) -> bool:
    """Return whether two texts differ only in layout and in the order of unequal keys."""

    def settings(text: str) -> object:
        return json.loads(
            with_runtimes(text, runtimes(text)),
            object_pairs_hook=lambda pairs: tuple(sorted(pairs, key=lambda pair: pair[0])),
        )

    return settings(one) == settings(other)
