"""Finds a tool's JSON reports among the other lines that it prints."""

from __future__ import annotations

import json
import re
from contextlib import contextmanager
from typing import Any, Iterator

from ..common.errors import InvalidResult

# A brace at the very end opens a document that is cut off.
_OPENING = re.compile(r'^[ \t]*(\{)\s*(?:"|\Z)', re.M)
_ADJOINING = re.compile(r'[ \t]*(\{)\s*"')


@contextmanager
def reading_all(text: str, tool: str, remedy: str) -> Iterator[list[Any]]:
    """Yield the JSON documents in a tool's output. Raises InvalidResult if there is none.

    Inside the `with` block, a missing key or a value of the wrong type raises InvalidResult too.
    """
    start = _OPENING.search(text)
    if not start:
        raise InvalidResult(f"there is no JSON in {tool}'s output; {remedy}")
    found = []
    while start:
        try:
            document, end = json.JSONDecoder().raw_decode(text, start.start(1))
        except (ValueError, RecursionError) as error:
            raise InvalidResult(f"{tool}'s JSON is cut off or damaged: {error}") from error
        found.append(document)
        start = _ADJOINING.match(text, end) or _OPENING.search(text, end)
    try:
        yield found
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise InvalidResult(f"this JSON is not a whole {tool} report ({error!r})") from error


@contextmanager
def reading(text: str, tool: str, remedy: str) -> Iterator[Any]:
    """Yield the single JSON document in a tool's output, as `reading_all` does for several."""
    with reading_all(text, tool, remedy) as found:
        if len(found) > 1:
            raise InvalidResult(f"there are several {tool} reports; keep one per file")
        yield found[0]
