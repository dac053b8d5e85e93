"""Turning a module's nested arguments back into the records that were passed to it."""

from __future__ import annotations

from typing import TypeVar, cast

_Record = TypeVar("_Record")


def given(record: _Record) -> _Record:
    """Return a record without the optional keys that Ansible has added as None, at any depth."""
    if not isinstance(record, dict):
        return record
    kept = {key: given(value) for key, value in record.items() if value is not None}
    return cast(_Record, kept)
