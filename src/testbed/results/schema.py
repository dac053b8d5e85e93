"""Reading result files against their published schemas."""

from __future__ import annotations

import json
import math
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from jsonschema_rs import Draft202012Validator

from testbed.host.errors import Refusal
from testbed.host.layout import FORMAT


class Damage(Refusal):
    """One file or line cannot be read. The rest of its run still can."""


@cache
def validator(kind: str) -> Draft202012Validator:
    text = resources.files("testbed").joinpath(f"schemas/{kind}.schema.json").read_text()
    return Draft202012Validator(json.loads(text))


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(f"{text} is not a number")
    return float(text)


def parse(data: bytes, kind: str, where: str) -> dict[str, Any]:
    """`where` is a file, or FILE:LINE for one line of it."""
    try:
        document: dict[str, Any] = json.loads(data, parse_float=_finite, parse_constant=_finite)
        version = document.get("format") if isinstance(document, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise Refusal(
                f"{where}: format {version} is newer than this release; upgrade the testbed"
            )
        problem = next(validator(kind).iter_errors(document), None)
    except (ValueError, RecursionError) as error:
        line = "" if kind == "sample" else f":{getattr(error, 'lineno', 1)}"
        cause = getattr(error, "msg", error)
        raise Damage(f"{where}{line}: not valid JSON ({cause}); restore it") from error
    if problem:
        path = ".".join(map(str, ("$", *problem.instance_path)))
        raise Damage(f"{where}: {path}: {problem.message:.200}; see {kind}.schema.json")
    return document


def contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Damage(f"{path}: cannot be read: {error.strerror}") from error


def read(path: Path, kind: str) -> dict[str, Any]:
    return parse(contents(path), kind, str(path))
