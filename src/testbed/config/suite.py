"""Reading a suite: checked, in one spelling, with its axes multiplied out into cases."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from testbed.host import workloads
from testbed.host.common import units
from testbed.host.common.names import case_label, unknown
from testbed.host.common.paths import FORMAT
from testbed.host.runner import schedule
from testbed.host.workloads import WORKLOADS, served
from testbed.host.workloads.base import Workload

from . import own_workloads, source, stack_names, stand_ins, touchstone
from .source import Node
from .storage_names import OWN, STORAGES
from .study import claims, reading

CELL_LIMIT = 10_000
SAMPLE_LIMIT = 1_000_000
_USUAL_CAP = 30

_SHARED_KEYS = (
    "repetitions",
    "warmup",
    "resources",
    "timeout",
    "profile",
    "profile_passes",
    "precision",
    "max_repetitions",
)
_SUITE_KEYS = (
    "format",
    "description",
    "stacks",
    "baseline",
    "seed",
    "margin",
    "control",
    "workloads",
    "stand_ins",
    "study",
    *_SHARED_KEYS,
)
_WORKLOAD_KEYS = (
    *("name", "params", "storage", "cache", "stacks", "experiment", "published"),
    *(*own_workloads.KEYS, *_SHARED_KEYS),
)
_DEFAULTS: Mapping[str, Any] = {
    "repetitions": 5,
    "warmup": 1,
    "resources": {},
    "timeout": None,
    "profile": False,
    "precision": None,
    "max_repetitions": None,
}
_SETTINGS: Mapping[str, Callable[[object], Any]] = {
    "repetitions": units.count,
    "warmup": units.whole,
    "timeout": units.duration,
    "profile": units.switch,
    "profile_passes": units.count,
    "precision": units.percent,
    "max_repetitions": units.count,
}


def _memory(value: object) -> str:
    if units.size_bytes(value) < 16 << 20:
        raise ValueError(f"{value!r} is less than 16m; give a unit, as in 512m or 2g")
    return units.size(value)


def _cpus(value: object) -> float:
    if units.number(value) < 0.01:
        raise ValueError(f"{value!r} is below the kernel's least quota, 0.01")
    return units.number(value)


_RESOURCES = {"cpus": _cpus, "memory": _memory, "cpuset": units.cpuset}


def find(setting: Node, shipped: Path) -> Path:
    """A shipped suite by its name, or any suite by its path."""
    name = setting.read(str)
    names = {path.stem: path for path in shipped.glob("*.yml")}
    if name in names:
        return names[name]
    path = Path(name).expanduser()
    if path.is_file():
        return path
    if "/" in name or path.suffix:
        near = [str(other) for other in path.parent.glob("*.y*ml")]
        hint = unknown("suite", name, [*names, *near])
        raise setting.error(f"there is no file {path.absolute()}: {hint}")
    raise setting.error(unknown("suite", name, names))


def load(path: Path, variants: Mapping[str, Any]) -> dict[str, Any]:
    top = source.load(path)
    if touchstone.is_configuration(top):
        top = touchstone.as_suite(top, variants)
    return read(top, path.stem, variants)


def read(top: Node, name: str, variants: Mapping[str, Any], twins: bool = False) -> dict[str, Any]:
    """`twins`: cases may be alike, as a scale makes them."""
    fields = top.fields(_SUITE_KEYS)
    if "format" in fields and fields["format"].read(units.count) > FORMAT:
        raise fields["format"].error(f"this release reads format {FORMAT}; upgrade the testbed")
    for key in ("stacks", "workloads"):
        if key not in fields:
            raise top.error(f"the key {key!r} is missing; docs/suites.md has an example")
    compared = fields["stacks"].axis(lambda item: item.name("stack", stack_names.names(variants)))
    baseline = compared[0]
    if "baseline" in fields:
        baseline = fields["baseline"].name("baseline among this suite's stacks:", compared)
    shared = _shared(fields, _DEFAULTS)
    cases: dict[str, dict[str, Any]] = {}
    images: dict[str, Any] = {}
    definitions: dict[str, Any] = {}
    for entry in fields["workloads"].items():
        for case in _cases(entry, shared, CELL_LIMIT // len(compared) - len(cases), images):
            case.update(_some_stacks(entry, case, compared, baseline))
            if "study" in fields:
                case["stated"] = reading.stated({**fields, **_fields(entry)}, case)
            if definitions.setdefault(case["workload"], case.get("own")) != case.get("own"):
                raise entry.error(f"another workload is named {case['workload']}; rename one")
            label = case_label(case) + f" {len(cases)}" * twins
            if label in cases:
                raise entry.error(f"`{case_label(case)}` is in the suite twice; remove one")
            cases[label] = case
    blocks = sum(c["max_repetitions"] + c["warmup"] + schedule.profiles(c) for c in cases.values())
    if len(compared) * blocks > SAMPLE_LIMIT:
        raise top.error(f"the suite has more than {SAMPLE_LIMIT} samples; lower repetitions")
    clients = {workloads.of(case).client(case["params"]) for case in cases.values()}
    if shared["max_repetitions"] and not any(case["precision"] for case in cases.values()):
        raise fields["max_repetitions"].error("this caps the blocks for a `precision`; add one")
    listed, more = list(cases.values()), dict[str, Any]()
    if "stand_ins" in fields:
        more["stand_ins"] = stand_ins.declared(fields["stand_ins"], compared, listed, variants)
    if "study" in fields:
        more["study"] = reading.read(fields["study"], compared, listed, more.get("stand_ins", ()))
    return {
        "name": name,
        "description": fields["description"].read(str) if "description" in fields else None,
        "stacks": compared,
        "baseline": baseline,
        "control": "control" in fields and fields["control"].read(units.switch),
        "margin": fields["margin"].read(units.percent) if "margin" in fields else None,
        "seed": fields["seed"].read(units.whole) if "seed" in fields else None,
        "cases": listed,
        "images": images,
        "peers": sorted(filter(served.is_peer, clients), key=str),
        **more,
    }


def cases_of(entry: Node) -> list[dict[str, Any]]:
    """Of one entry under `workloads`, in a suite that sets nothing else."""
    return _cases(entry, _DEFAULTS, CELL_LIMIT, {})


def _fields(entry: Node) -> dict[str, Node]:
    return {"name": entry} if isinstance(entry.value, str) else entry.fields(_WORKLOAD_KEYS)


def _some_stacks(
    entry: Node, case: Mapping[str, Any], compared: Collection[str], baseline: str
) -> dict[str, list[str]]:
    node = _fields(entry).get("stacks")
    if node is None:
        return {}
    chosen = node.axis(lambda item: item.name("stack of this suite:", compared))
    if case["precision"] and baseline not in chosen:
        raise node.error(f"a precision is that of the ratios to {baseline}; add that stack")
    return {"stacks": chosen}


def _shared(fields: Mapping[str, Node], inherited: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a workload may take from its suite."""
    own = {key: fields[key].read(read) for key, read in _SETTINGS.items() if key in fields}
    given = fields["resources"].fields(_RESOURCES, "resource") if "resources" in fields else {}
    resources = {key: node.read(_RESOURCES[key]) for key, node in given.items()}
    resources = dict(sorted({**inherited["resources"], **resources}.items()))
    return {**inherited, **own, "resources": resources}


def _cases(
    entry: Node, inherited: Mapping[str, Any], room: int, images: dict[str, Any]
) -> list[dict[str, Any]]:
    fields = _fields(entry)
    if "name" not in fields:
        raise entry.error(f"the key 'name' is missing (workloads: {', '.join(WORKLOADS)})")
    workload, own = _workload(fields, images)
    shared = _shared(fields, inherited)
    if "experiment" in fields:
        shared["experiment"] = fields["experiment"].read(claims.ID)
    if "profile_passes" in fields and not shared["profile"]:
        raise fields["profile_passes"].error("these are the passes of `profile: true`; add that")
    shared["max_repetitions"] = _cap(entry, fields, shared)
    places = _places(entry, fields, workload)
    axes = _axes(fields.get("params"), workload)
    if len(places) * math.prod(map(len, axes.values())) > room:
        raise entry.error(f"the suite has more than {CELL_LIMIT} cells; split it")
    cases = []
    for (storage, cache), values in itertools.product(places, itertools.product(*axes.values())):
        try:
            params = workload.complete(dict(zip(axes, values, strict=True)))
            workload.check_resources(params, shared["resources"])
        except ValueError as error:
            raise fields.get("params", entry).error(str(error)) from error
        timeout = shared["timeout"] or math.ceil(workload.timeout(params))
        if timeout <= workload.seconds(params):
            raise entry.error(f"timeout {timeout} s is not longer than the workload; raise it")
        case = {"workload": workload.name, "params": params, "storage": storage, "cache": cache}
        cases.append({**case, **own, **shared, "timeout": timeout})
    return cases


def _cap(entry: Node, fields: Mapping[str, Node], shared: Mapping[str, Any]) -> int:
    least, most = shared["repetitions"], shared["max_repetitions"]
    if not shared["precision"]:
        if "max_repetitions" in fields:
            raise fields["max_repetitions"].error("this caps the blocks for a `precision`; add one")
        return int(least)
    if most and most < least:
        raise entry.error(f"max_repetitions is below the {least} repetitions; raise it")
    return int(most or max(least, _USUAL_CAP))


def _workload(
    fields: Mapping[str, Node], images: dict[str, Any]
) -> tuple[Workload, dict[str, Any]]:
    if "command" in fields:
        workload, definition = own_workloads.read(fields, images)
        return workload, {"own": definition}
    for key in sorted(fields.keys() & {*own_workloads.KEYS}):
        raise fields[key].error("this is for a workload of your own, which also has a `command`")
    return WORKLOADS[fields["name"].name("workload", WORKLOADS)], {}


def _axes(params: Node | None, workload: Workload) -> dict[str, list[Any]]:
    given = params.fields(workload.params, f"{workload.name} parameter") if params else {}
    axes = {}
    for name, param in workload.params.items():
        if name in given:
            axes[name] = given[name].axis(partial(Node.read, reader=param.read))
        elif param.default is not None:
            axes[name] = [param.default]
    return axes


def _places(
    entry: Node, fields: Mapping[str, Node], workload: Workload
) -> list[tuple[str | None, str | None]]:
    """Each storage with each cache mode. A file in memory has no cache to be cold or warm."""
    if not workload.uses_storage:
        for key in ("storage", "cache"):
            if key in fields:
                raise fields[key].error(f"{workload.name} does no file I/O; remove this key")
        return [(None, None)]
    names = [*STORAGES, OWN]
    if "storage" not in fields:
        raise entry.error(f"{workload.name} needs the key 'storage' (valid: {', '.join(names)})")
    modes: list[str | None] = ["cold"]
    if "cache" in fields:
        modes = fields["cache"].axis(lambda item: item.name("cache mode", ("cold", "warm")))
    return [
        (storage, mode)
        for storage in fields["storage"].axis(lambda item: item.name("storage", names))
        for mode in ([None] if storage.endswith("tmpfs") else modes)
    ]
