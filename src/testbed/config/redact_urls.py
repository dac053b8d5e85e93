"""Credentials in a URL, which reach no record and no message."""

from __future__ import annotations

import re
from typing import Any

GONE = "REDACTED"
_CREDENTIALS = re.compile(
    r"(?<=://)[^/\s]+(?=@)"
    r"|([?&][\w.-]*(?:token|sig|signature|key|secret|credential|password|auth|jwt|code)=)[^&\s\"']+",
    re.I,
)


def concealed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: concealed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [concealed(item) for item in value]
    if isinstance(value, str):
        return _CREDENTIALS.sub(lambda found: (found[1] or "") + GONE, value)
    return value
