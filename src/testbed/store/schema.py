"""Reads and writes the JSON files of a run, and validates them against their schemas."""

from __future__ import annotations

import codecs
import stat
from collections.abc import Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Literal, overload

import orjson
from jsonschema_rs import Draft202012Validator

from testbed.host.common.errors import Refusal
from testbed.host.common.paths import FORMAT
from testbed.host.model import HostRecord, RawFile, RunRecord, StoredSample


class Damage(Refusal):
    """One file or line cannot be read. The rest of its run still can."""


@cache
def validator(kind: str) -> Draft202012Validator:
    """The validator for schemas/KIND.schema.json."""
    text = resources.files("testbed").joinpath(f"schemas/{kind}.schema.json").read_text()
    return Draft202012Validator(orjson.loads(text))


@overload
def parse(data: bytes, kind: Literal["sample"], where: str) -> StoredSample: ...
@overload
def parse(data: bytes, kind: Literal["run"], where: str) -> RunRecord: ...
@overload
def parse(data: bytes, kind: Literal["host"], where: str) -> HostRecord: ...
@overload
def parse(data: bytes, kind: str, where: str) -> Mapping[str, object]: ...
def parse(data: bytes, kind: str, where: str) -> Mapping[str, object]:
    """Parse JSON and validate it against the schema `kind`. Raises `Damage` if either fails.

    `where` names the data in an error: a file, or FILE:LINE for one line of it.
    """
    try:
        document: dict[str, object] = orjson.loads(data.removeprefix(codecs.BOM_UTF8))
        version = document.get("format") if isinstance(document, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise Refusal(
                f"{where}: format {version} is newer than this release; upgrade the testbed"
            )
        valid = validator(kind).is_valid(document)
        problem = None if valid else next(validator(kind).iter_errors(document))
    except (ValueError, RecursionError) as error:
        line = "" if kind == "sample" else f":{getattr(error, 'lineno', 1)}"
        cause = getattr(error, "msg", error)
        raise Damage(f"{where}{line}: not valid JSON ({cause}); restore it") from error
    if problem:
        path = ".".join(map(str, ("$", *problem.instance_path)))
        raise Damage(f"{where}: {path}: {problem.message:.200}; see {kind}.schema.json")
    return document


def dump(document: object) -> bytes:
    """Serialize a document as indented JSON with a final newline."""
    return orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def contents(path: Path) -> bytes:
    """Read a file of a run. Raises `Damage` if it cannot be read."""
    try:
        # A device or a pipe might never end.
        if not stat.S_ISREG(path.stat().st_mode):
            raise Damage(f"{path}: is not a regular file; restore it")
        return path.read_bytes()
    except OSError as error:
        raise Damage(f"{path}: cannot be read: {error.strerror}") from error


@overload
def read(path: Path, kind: Literal["run"]) -> RunRecord: ...
@overload
def read(path: Path, kind: Literal["host"]) -> HostRecord: ...
@overload
def read(path: Path, kind: Literal["raw"]) -> RawFile: ...
@overload
def read(path: Path, kind: Literal["summary"]) -> Mapping[str, object]: ...
def read(path: Path, kind: str) -> Mapping[str, object]:
    """Read a JSON file of a run, and validate it against the schema `kind`."""
    return parse(contents(path), kind, str(path))
