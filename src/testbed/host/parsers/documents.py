"""Finds a tool's JSON report among the other lines that it prints."""

from __future__ import annotations

import json
import re
from contextlib import contextmanager
from typing import Any, Iterator

from ..common.errors import InvalidResult


@contextmanager
def reading(text: str, tool: str, remedy: str) -> Iterator[Any]:
    """Yield the single JSON document in a tool's output, or raise InvalidResult.

    Inside the `with` block, a missing key or a value of the wrong type raises InvalidResult too.
    """
    opening = re.compile(r"^\s*(\{)\s*\"", re.M)
    start = opening.search(text)
    if not start:
        raise InvalidResult(f"there is no JSON in {tool}'s output; {remedy}")
    try:
        document, end = json.JSONDecoder().raw_decode(text, start.start(1))
    except (ValueError, RecursionError) as error:
        raise InvalidResult(f"{tool}'s JSON is cut off or damaged: {error}") from error
    if opening.search(text[end:]):
        raise InvalidResult(f"there are several {tool} reports; keep one per file")
    try:
        yield document
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise InvalidResult(f"this JSON is not a whole {tool} report ({error!r})") from error
