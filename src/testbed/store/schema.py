"""Reading result files against their published schemas."""

from __future__ import annotations

import codecs
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import orjson
from jsonschema_rs import Draft202012Validator

from testbed.host.common.errors import Refusal
from testbed.host.common.paths import FORMAT


class Damage(Refusal):
    """One file or line cannot be read. The rest of its run still can."""


@cache
def validator(kind: str) -> Draft202012Validator:
    text = resources.files("testbed").joinpath(f"schemas/{kind}.schema.json").read_text()
    return Draft202012Validator(orjson.loads(text))


def parse(data: bytes, kind: str, where: str) -> dict[str, Any]:
    """`where` is a file, or FILE:LINE for one line of it."""
    try:
        document: dict[str, Any] = orjson.loads(data.removeprefix(codecs.BOM_UTF8))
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
    return orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Damage(f"{path}: cannot be read: {error.strerror}") from error


def read(path: Path, kind: str) -> dict[str, Any]:
    return parse(contents(path), kind, str(path))
