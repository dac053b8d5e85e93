"""A workload that a suite describes itself, as `command`, `image` and `metrics`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testbed.host.common import units
from testbed.host.workloads import WORKLOADS
from testbed.host.workloads.base import Param, one_of
from testbed.host.workloads.command import command_line
from testbed.host.workloads.own import PLACEHOLDER, Own

from . import supplied_files
from .source import Node, matching

KEYS = ("command", "image", "metrics", "size")
_UNITS = ("s", "B", "B/s", "bit/s", "1/s", "%", "1")
_NAME = matching(r"[a-z][\w-]{0,39}", "a name in lower case, such as my-tool")
_KEY = matching(r"[a-z]\w{0,39}", "a name in lower case, such as block_size")


def _pattern(value: object) -> str:
    try:
        groups = re.compile(str(value)).groups
    except re.error as error:
        raise ValueError(f"this is no regular expression: {error}") from error
    if groups != 1:
        raise ValueError(r"put exactly one group around the number, as in 'speed: ([\d.]+)'")
    return str(value)


def _unit(value: object) -> str:
    if str(value) not in _UNITS:
        raise ValueError(f"give one of {', '.join(_UNITS)}, and any prefix of {value!r} as `scale`")
    return str(value)


_METRIC = {
    "pattern": _pattern,
    "unit": _unit,
    "better": one_of("higher", "lower"),
    "scale": units.number,
}


def _metric(node: Node) -> dict[str, Any]:
    found = {key: field.read(_METRIC[key]) for key, field in node.fields(_METRIC).items()}
    for key in sorted(_METRIC.keys() - {"scale", *found}):
        raise node.error(f"the key {key!r} is missing")
    return {"scale": 1, **found}


def _value(value: Any) -> object:
    """As it will be shown: of the many things that YAML reads, only these survive JSON."""
    kind = next((k for k in (bool, int, float, str) if isinstance(value, k)), None)
    if kind is None or "\0" in str(value) or str(value) in ("nan", "inf", "-inf"):
        raise ValueError(f"{value!r} is no plain value; put it in quotes")
    return kind(value)


def read(fields: Mapping[str, Node], images: dict[str, Any]) -> tuple[Own, dict[str, Any]]:
    """The workload and its definition. Its image is added to `images`."""
    name = fields["name"].read(_NAME)
    if name in WORKLOADS:
        raise fields["name"].error(f"{name} is a shipped workload; give your own another name")
    declared = fields["metrics"].named(_KEY) if "metrics" in fields else {}
    definition: dict[str, Any] = {
        "command": fields["command"].read(command_line),
        "image": _image(fields["image"], images) if "image" in fields else None,
        "size": fields["size"].read(units.size) if "size" in fields else "256m",
        "metrics": {key: _metric(node) for key, node in declared.items()},
    }
    given = fields["params"].named(_KEY) if "params" in fields else {}
    for key in sorted(given.keys() - {*PLACEHOLDER.findall(definition["command"])}):
        raise given[key].error(f"the command has no {{{key}}}; add it, or remove this parameter")
    workload = Own(name, definition)
    workload.params = dict.fromkeys(given, Param(_value))
    workload.uses_storage = "storage" in fields
    return workload, definition


def _image(node: Node, images: dict[str, Any]) -> str:
    def inspect(value: object) -> dict[str, Any]:
        path = Path(node.file).parent / Path(str(value)).expanduser()
        return supplied_files.root_filesystem(path.absolute())

    found = node.read(inspect)
    name = f"own-{found['digest'].partition(':')[2][:12]}"
    images[name] = found
    return name
