"""Writing TOML, for which Python 3.8 has no library."""

from __future__ import annotations

import json
from typing import Mapping, Sequence, Union

# JSON and TOML write these alike.
Value = Union[str, int, bool, Sequence[str]]


def table(name: str, values: Mapping[str, Value]) -> str:
    """The text of one table. The empty name gives the keys at the top of a file."""
    entries = "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())
    return f"[{name}]\n{entries}" if name else entries
