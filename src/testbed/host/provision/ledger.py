"""What the testbed has added to a host outside its own folders, so that reset can take it back.

An entry is written before the change that it describes: a crash may leave an entry without its
change, but never a change without its entry.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .. import files, layout


def read(kind: str) -> dict[str, Any]:
    entries: dict[str, Any] = _all().get(kind, {})
    return entries


def _all() -> dict[str, Any]:
    ledger: dict[str, Any] = json.loads(files.read_text(layout.LEDGER) or "{}")
    return ledger


def note(kind: str, entries: dict[str, Any]) -> None:
    layout.make_state()
    files.write_json(layout.LEDGER, {**_all(), kind: {**read(kind), **entries}})


def own_file(path: Path, text: str, check: bool) -> list[str]:
    """Make a file that is wholly ours, and return the change, if it is one."""
    if path.exists() and path.read_text() == text:
        return []
    if not check:
        note("files", {str(path): None})
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(path, text.encode())
    return [f"write {path}:\n{text}"]
