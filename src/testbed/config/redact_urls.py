"""Removes credentials from URLs, so that they reach no stored record and no message."""

from __future__ import annotations

import re
from typing import Any, TypeVar

T = TypeVar("T")
GONE = "REDACTED"
_CREDENTIALS = re.compile(
    r"(?<=://)[^/\s]+(?=@)"
    r"|([?&][\w.-]*(?:token|sig|signature|key|secret|credential|password|auth|jwt|code)=)[^&\s\"']+",
    re.I,
)


def concealed(value: T) -> T:
    """Copy a string or JSON data, with each URL's user, password and tokens as REDACTED."""
    copy: T = _redacted(value)
    return copy


def _redacted(value: object) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    if isinstance(value, str):
        return _CREDENTIALS.sub(lambda found: (found[1] or "") + GONE, value)
    return value
