"""Record the interface of a release in tests/released, where the tests hold later code to it.

An interface is a list of names for each topic. It is that of the `testbed` package on the path.
"""

from __future__ import annotations

import csv
import importlib
import inspect
import json
import pkgutil
import re
import tarfile
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import click
from click.testing import CliRunner
from ruamel.yaml import YAML

import testbed
from testbed import cli, project
from testbed.config.origins import Origins
from testbed.host.common.errors import Refusal
from testbed.host.model import Catalogue, Settings
from testbed.host.workloads import WORKLOADS
from testbed.host.workloads.base import Workload
from testbed.planning import settings

RELEASED = Path(__file__).resolve().parents[1] / "tests/released"
CATALOGUE: Catalogue = {
    "variants": project.constant("variants.yml", "variants"),
    "pin_sets": project.constant("pins.yml", "pin_sets"),
}
Interface = dict[str, list[str]]

# Of testbed.host, the other modules only have to stay importable.
_PUBLIC_ON_HOSTS = tuple(
    f"testbed.host.{name}."
    for name in ("parsers", "workloads", "engines", "common.units", "common.errors")
)
# Input with an unknown name, `zzz`, in one place. The error lists the names that are valid there.
_SUITE = "stacks: native\nworkloads: lifecycle\n"
_STUDY = _SUITE + "study: {reference: r, claims: {id: a, says: s, place: p, untestable: u}, "
_CLAIM = _SUITE + "study: {reference: r, claims: "
_WORKLOAD = "stacks: native\nworkloads: "
_SUITE_PROBES = {
    "suite keys": "zzz: 1",
    "suite resources": _SUITE + "resources: {zzz: 1}",
    "suite stand-in keys": _SUITE + "stand_ins: {nvme: {zzz: 1}}",
    "stacks": "stacks: zzz\nworkloads: lifecycle",
    "workloads": _WORKLOAD + "zzz",
    "workload keys": _WORKLOAD + "{zzz: 1}",
    "workload storage": _WORKLOAD + "{name: fio, storage: zzz}",
    "workload cache": _WORKLOAD + "{name: fio, storage: disk, cache: zzz}",
    "workload metric keys": _WORKLOAD + "{name: a, command: b, metrics: {c: {zzz: 1}}}",
    "study keys": _STUDY + "zzz: 1}",
    "study setup keys": _STUDY + "setups: {zzz: 1}}",
    "study difference keys": _STUDY + "differences: {zzz: 1}}",
    "study figure keys": _STUDY + "figures: {zzz: 1}}",
    "study row keys": _STUDY + "figures: {title: t, columns: native, rows: {zzz: 1}}}",
    "study claim keys": _CLAIM + "{zzz: 1}}",
    "TouchStone keys": "{cri: crio, zzz: 1}",
    "TouchStone benchmarks": "{cri: crio, oci: runc, runs: 1, filter: zzz}",
}
_VARIABLE_PROBES = {
    "variables": "testbed_zzz: 1",
    "testbed_suite": "testbed_suite: zzz",
    "testbed_pins": "testbed_pins: zzz",
    "testbed_cgroups": "testbed_cgroups: zzz",
    "testbed_optional_images": "testbed_optional_images: zzz",
    "testbed_tuning": "testbed_tuning: {zzz: 1}",
    "testbed_storage": "testbed_storage: {zzz: {}}",
    "testbed_storage.nvme": "testbed_storage: {nvme: {zzz: 1}}",
    "testbed_storage.nvme.filesystem": "testbed_storage: {nvme: {id: a, filesystem: zzz}}",
    "testbed_storage.tmpfs": "testbed_storage: {tmpfs: {zzz: 1}}",
    "testbed_components.NAME": "testbed_components: {a: {zzz: 1}}",
    "testbed_variants.NAME": "testbed_variants: {a: {zzz: 1}}",
    "testbed_variants.NAME.like": "testbed_variants: {a: {like: zzz}}",
    "testbed_variants.NAME.runtime": "testbed_variants: {a: {runtime: zzz}}",
    "testbed_variants.NAME.isolation": "testbed_variants: {a: {isolation: zzz}}",
    "testbed_variants.NAME.interface": "testbed_variants: {a: {interface: zzz}}",
    "Kata settings": "testbed_variants: {a: {like: kata, settings: {zzz: 1}}}",
    "Firecracker settings": "testbed_variants: {a: {like: firecracker, settings: {zzz: 1}}}",
}
# RUN is the stored run.
_JSON_COMMANDS = (
    "summarize RUN",
    "compare RUN RUN --json",
    "recommend RUN --json --weight cpu=1",
    "export RUN --format touchstone",
)
_TABLES = ("comparisons", "cells", "samples", "areas", "claims", "deviations")
_TOOL_OUTPUTS = {
    "ab": "ab-2.3.txt",
    "bonnie++": "bonnie++-2.00a.csv",
    "fio": "fio-3.39.json",
    "iperf": "iperf-2.2.1.txt",
    "iperf3": "iperf3-3.18.json",
    "netperf": "netperf-2.7.0-TCP_RR.txt",
    "redis-benchmark": "redis-benchmark-8.0.2.csv",
    "sysbench": "sysbench-1.0.20-fileio.txt",
}


def _yaml(source: str | Path) -> Any:
    return YAML(typ="safe").load(source)


def check_variables(variables: Mapping[str, object], scratch: Path) -> Settings:
    """The settings that preflight makes of these variables, with all its folders in `scratch`."""
    given = {
        **_yaml(project.ROOT / "roles/testbed/defaults/main.yml"),
        "testbed_suite": "quick",
        "testbed_results_dir": str(scratch / "results"),
        "testbed_cache_dir": str(scratch / "cache"),
        **variables,
    }
    return settings.check(given, "127.0.0.1", Origins("demo"), CATALOGUE, project.SUITES, ["demo"])


def _valid_names(error: Exception) -> list[str]:
    listed = re.search(r"zzz.*\(valid: (.*?)\)", str(error))
    return listed[1].split(", ") if listed else []


def _probe(variables: Mapping[str, object], scratch: Path) -> list[str]:
    try:
        check_variables(variables, scratch)
    except Refusal as error:
        if not _valid_names(error):
            raise
        return _valid_names(error)
    raise AssertionError(f"an unknown name was accepted: {variables}")


def _defaults(workload: Workload) -> Mapping[str, object]:
    """The parameters of a case whose suite gives none."""
    declared = {key: p.default for key, p in workload.params.items() if p.default is not None}
    try:
        return dict(workload.complete(declared))
    except ValueError:
        # It has a parameter that must be given.
        return declared


def inputs(scratch: Path) -> Interface:
    """The names that an inventory and a suite may use."""
    found = {topic: _probe(_yaml(text), scratch) for topic, text in _VARIABLE_PROBES.items()}
    for topic, text in _SUITE_PROBES.items():
        (scratch / "probe.yml").write_text(text)
        found[topic] = _probe({"testbed_suite": str(scratch / "probe.yml")}, scratch)
    defaults = _yaml(project.ROOT / "roles/testbed/defaults/main.yml")
    found["variable defaults"] = [f"{name}={value}" for name, value in defaults.items()]
    for name, workload in WORKLOADS.items():
        found[f"{name} parameters"] = list(workload.params)
        found[f"{name} defaults"] = [f"{key}={value}" for key, value in _defaults(workload).items()]
        for key, param in workload.params.items():
            try:
                param.read("zzz")
            except ValueError as error:
                found[f"{name} {key}"] = _valid_names(error)
    return found


def collection() -> Interface:
    """The names of the playbooks, roles and inventories."""
    root = project.ROOT
    playbooks = [*root.glob("site.yml"), *root.glob("playbooks/*.yml")]
    return {
        "playbooks": [str(path.relative_to(root)) for path in playbooks],
        "roles": list({path.parents[1].name for path in root.glob("roles/*/tasks/*.yml")}),
        "inventories": [path.parent.name for path in root.glob("inventories/*/hosts.yml")],
    }


def commands() -> Interface:
    """The flags and arguments of each command, their choices, and those that are `required`."""
    found = {"testbed": [*cli.main.commands, *(o for p in cli.main.params for o in p.opts)]}
    required = found["required"] = []
    for name, command in cli.main.commands.items():
        names = found[f"testbed {name}"] = []
        arguments = [p.name for p in command.params if isinstance(p, click.Argument)]
        for param in command.params:
            if isinstance(param, click.Option):
                labels = [flag if param.is_flag else f"{flag} VALUE" for flag in param.opts]
            else:
                labels = [f"argument {arguments.index(param.name) + 1}"]
            names += labels
            if param.required:
                required.append(f"{name} {labels[0]}")
            if isinstance(param.type, click.Choice):
                names += [f"{labels[0]} may be {choice}" for choice in param.type.choices]
    return found


def json_keys(document: object, path: str) -> Interface:
    """The keys of each object in a document, by its path. A list's entries are taken together."""
    found: Interface = {}

    def walk(value: object, place: str) -> None:
        if isinstance(value, list):
            for item in value:
                walk(item, f"{place}[]")
        elif isinstance(value, dict):
            found[place] = sorted({*found.get(place, ()), *value})
            for key, item in value.items():
                walk(item, f"{place}.{key}")

    walk(document, path)
    return found


def schemas() -> Interface:
    """The keys and the fixed values that the schemas give the files of a run."""
    found: Interface = {}
    for file in Path(testbed.__file__).with_name("schemas").glob("*.json"):
        top = json.loads(file.read_text())
        for place, name in _schema_names(top, top, f"{file.name} $"):
            found.setdefault(place, []).append(name)
    return found


def _schema_names(
    node: object, top: Mapping[str, Mapping[str, object]], place: str
) -> Iterator[tuple[str, str]]:
    if not isinstance(node, dict):
        return
    if "$ref" in node:
        yield from _schema_names(top["$defs"][node["$ref"].rpartition("/")[2]], top, place)
    for key, child in node.get("properties", {}).items():
        yield place, key
        yield from _schema_names(child, top, f"{place}.{key}")
    for key in node.get("required", ()):
        yield place, key
    for value in node.get("enum", ()):
        yield place, json.dumps(value).strip('"')
    for child in (*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
        yield from _schema_names(child, top, place)
    yield from _schema_names(node.get("items"), top, f"{place}[]")
    yield from _schema_names(node.get("additionalProperties"), top, f"{place}.*")


def unpack(name: str | Path, scratch: Path) -> Path:
    """Unpack an archive of tests/released, and return the one folder in it."""
    with tarfile.open(RELEASED / name) as archive:
        for member in archive:
            stream = archive.extractfile(member)
            if stream:
                (scratch / member.name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / member.name).write_bytes(stream.read())
        return scratch / archive.getnames()[0]


def outputs(scratch: Path) -> Interface:
    """The keys and columns that the commands print for the stored run and for tools' output."""
    run = unpack("packed-run.tar.gz", scratch)

    def printed(*words: str) -> str:
        argv = [str(run) if word == "RUN" else word for word in words]
        return CliRunner().invoke(cli.main, argv, catch_exceptions=False).stdout

    found: Interface = {}
    for line in _JSON_COMMANDS:
        found.update(json_keys(json.loads(printed(*line.split())), f"{line} $"))
    for table in _TABLES:
        rows = csv.reader(printed("export", "RUN", "--table", table).splitlines())
        found[f"export RUN --table {table}"] = next(rows)
    for tool, file in _TOOL_OUTPUTS.items():
        metrics = json.loads(printed("parse", tool, str(RELEASED.with_name("outputs") / file)))
        found[f"parse {tool} $"] = list(metrics)
        found[f"parse {tool} $.*"] = list(set.intersection(*map(set, metrics.values())))
    return found


def _parameters(function: Callable[..., object]) -> str:
    """A function's parameters as in a `def`, without types, and with `...` for each default."""
    bare = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def _class_names(name: str, cls: type) -> Iterator[str]:
    if issubclass(cls, Exception):
        yield from (f"{name} < {base.__name__}" for base in cls.__bases__)
    else:
        yield f"{name}{_parameters(cls)}"
    for key in vars(cls):
        member = getattr(cls, key)
        if not key.startswith("_"):
            is_method = inspect.isfunction(member) or inspect.ismethod(member)
            yield f"{name}.{key}{_parameters(member) if is_method else ''}"


def _module_names(module: ModuleType) -> Iterator[str]:
    for name, value in vars(module).items():
        is_function = inspect.isfunction(inspect.unwrap(value))
        if name.startswith("_") or not (is_function or inspect.isclass(value)):
            continue
        if value.__module__.startswith(f"{module.__name__}."):
            # A package offers it, and its own module has its parameters.
            yield name
        elif value.__module__ == module.__name__:
            yield from [name + _parameters(value)] if is_function else _class_names(name, value)


def python() -> Interface:
    """Each module, with its public functions and classes. `A < B`: `except B` catches A."""
    found: Interface = {}
    for _, name, _ in pkgutil.walk_packages(testbed.__path__, "testbed."):
        is_public = name.split(".")[1] != "host" or f"{name}.".startswith(_PUBLIC_ON_HOSTS)
        found[name] = list(_module_names(importlib.import_module(name))) if is_public else []
    return found


def names(scratch: Path) -> Interface:
    """All of the interface but Python's."""
    found = {**collection(), **inputs(scratch), **commands(), **schemas(), **outputs(scratch)}
    return {topic: listed for topic, listed in found.items() if listed}


def _write(file: str, interface: Interface) -> None:
    lines = ["# Written by tools/released.py at a release. Do not edit."]
    for topic, listed in sorted(interface.items()):
        # Lines are broken between names alone.
        items = ", ".join(json.dumps(name).replace(" ", "\0") for name in sorted(set(listed)))
        key = json.dumps(topic).replace(" ", "\0")
        lines += textwrap.wrap(
            f"{key}\0=\0[{items}]",
            width=100,
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    (RELEASED / file).write_text("\n".join(lines).replace("\0", " ") + "\n")


@click.command(help=__doc__)
def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _write("names.toml", names(Path(scratch)))
    _write("python.toml", python())
    click.echo(f"Recorded {project.ROOT} in {RELEASED}")


if __name__ == "__main__":
    main()
