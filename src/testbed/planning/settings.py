"""A host's `testbed_*` variables and its suite, checked before any connection."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from testbed.host import units
from testbed.host.errors import Refusal
from testbed.host.names import unknown

from . import stacks, storage, suite
from .origins import Origins

PLACEHOLDER = "CHANGE_ME"
VARIABLES = (
    "testbed_suite",
    "testbed_pins",
    "testbed_storage",
    "testbed_seed",
    "testbed_results_dir",
    "testbed_cache_dir",
    "testbed_debian_mirror",
    "testbed_run",
)
# One run has one of each, whatever the host.
_RUN_WIDE = {
    "suite": "testbed_suite",
    "seed": "testbed_seed",
    "results_dir": "testbed_results_dir",
    "cache_dir": "testbed_cache_dir",
    "run": "testbed_run",
}


def _folder(value: object) -> str:
    path = Path(str(value)).expanduser().absolute()
    existing = next(folder for folder in (path, *path.parents) if os.path.lexists(folder))
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise ValueError(f"{existing} is not a folder that you can write to; choose another")
    return str(path)


def _url(value: object) -> str:
    if not re.fullmatch(r"https?://\S+", str(value)):
        raise ValueError("this is not an http:// or https:// URL")
    return str(value)


def _run(value: object) -> str:
    name = Path(str(value)).name
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise ValueError(f"{value!r} is not the name of a run folder")
    return name


def check(
    variables: Mapping[str, Any],
    address: str,
    origins: Origins,
    catalogue: Mapping[str, Any],
    shipped_suites: Path,
) -> dict[str, Any]:
    """The settings of one host. `catalogue` holds the project's `variants` and `pin_sets`."""
    if PLACEHOLDER in f"{address} {variables}":
        raise Refusal(
            f"edit {origins.file_with(PLACEHOLDER)}: replace each {PLACEHOLDER} with your hosts' "
            "addresses and disks, and delete the hosts that you do not have"
        )
    if not re.fullmatch(r"\w[\w.:@-]*", origins.host):
        raise Refusal(f"the host name {origins.host!r} cannot name a folder; rename the host")
    nodes = {name: origins.variable(name, value) for name, value in variables.items()}
    for name, node in nodes.items():
        if name not in VARIABLES:
            raise node.error(unknown("variable", name, VARIABLES))
    given = {name for name, value in variables.items() if value not in (None, "")}
    path = suite.find(nodes["testbed_suite"], shipped_suites)
    return {
        "suite": suite.load(path, stacks.names(catalogue["variants"])),
        "pins": nodes["testbed_pins"].name("pin set", ["auto", *catalogue["pin_sets"]]),
        "storage": storage.declared(nodes["testbed_storage"]),
        "seed": nodes["testbed_seed"].read(units.whole) if "testbed_seed" in given else None,
        "results_dir": nodes["testbed_results_dir"].read(_folder),
        "cache_dir": nodes["testbed_cache_dir"].read(_folder),
        "mirror": nodes["testbed_debian_mirror"].read(_url),
        "run": nodes["testbed_run"].read(_run) if "testbed_run" in given else None,
    }


def problems(checked: Mapping[str, Mapping[str, Any]]) -> Collection[str]:
    """What is wrong across hosts, each thing once. A host has `settings` or a `problem`."""
    found = dict.fromkeys(entry["problem"] for entry in checked.values() if "problem" in entry)
    if found:
        return found
    (first, reference), *others = checked.items()
    return [
        f"{variable} differs between {first} and {host}, but a run has only one; set it for `all`"
        for key, variable in _RUN_WIDE.items()
        for host, entry in others
        if entry["settings"][key] != reference["settings"][key]
    ][:1]
