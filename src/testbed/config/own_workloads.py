"""Reads a workload that a suite defines itself, with `command`, `image` and `metrics`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import cast

from testbed.host.common import units
from testbed.host.model import MetricPattern, OwnWorkload, ParamValue, SuppliedImage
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


_METRIC: Mapping[str, Callable[[object], str | float]] = {
    "pattern": _pattern,
    "unit": _unit,
    "better": one_of("higher", "lower"),
    "scale": units.number,
}


def _metric(node: Node) -> MetricPattern:
    found = {key: field.read(_METRIC[key]) for key, field in node.fields(_METRIC).items()}
    node.require("better", "pattern", "unit")
    return cast(MetricPattern, {"scale": 1, **found})


def _value(value: object) -> ParamValue:
    """Read a parameter as a plain bool, number or string: other YAML values do not survive JSON."""
    if "\0" not in str(value) and str(value) not in ("nan", "inf", "-inf"):
        if isinstance(value, bool):
            return value
        if isinstance(value, int):
            return int(value)
        if isinstance(value, float):
            return float(value)
        if isinstance(value, str):
            return str(value)
    raise ValueError(f"{value!r} is not a plain value; put it in quotes")


def read(fields: Mapping[str, Node], images: dict[str, SuppliedImage]) -> tuple[Own, OwnWorkload]:
    """Check a suite's entry that has a `command`, and return the workload and its definition.

    If the entry names an image, that is added to `images`.
    """
    name = fields["name"].read(_NAME)
    if name in WORKLOADS:
        raise fields["name"].error(f"{name} is a shipped workload; give your own another name")
    declared = fields["metrics"].named(_KEY) if "metrics" in fields else {}
    definition: OwnWorkload = {
        "command": fields["command"].read(command_line),
        "image": _image(fields["image"], images) if "image" in fields else None,
        "size": fields["size"].read(units.size) if "size" in fields else "256m",
        "metrics": {key: _metric(node) for key, node in declared.items()},
    }
    given = fields["params"].named(_KEY) if "params" in fields else {}
    unused = given.keys() - set(PLACEHOLDER.findall(definition["command"]))
    if unused:
        key = min(unused)
        raise given[key].error(f"the command has no {{{key}}}; add it, or remove this parameter")
    workload = Own(name, definition)
    workload.params = dict.fromkeys(given, Param(_value))
    workload.uses_storage = "storage" in fields
    return workload, definition


def _image(node: Node, images: dict[str, SuppliedImage]) -> str:
    def inspect(value: object) -> SuppliedImage:
        path = Path(node.file).parent / Path(str(value)).expanduser()
        return supplied_files.root_filesystem(path.absolute())

    found = node.read(inspect)
    name = f"own-{found['digest'].partition(':')[2][:12]}"
    images[name] = found
    return name
