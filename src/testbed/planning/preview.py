"""`testbed plan`: a suite's cells and its time, without connecting to any host."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tabulate import tabulate

from testbed import project
from testbed.host import units
from testbed.host.errors import Refusal
from testbed.host.names import CONTROL, case_label

from . import estimate, stacks, storage, suite, variants
from .source import Node


def _hosts(inventory: Path) -> dict[str, Mapping[str, Any]]:
    argv = [sys.executable, "-m", "ansible", "inventory", "--list", "-i", str(inventory)]
    result = subprocess.run(
        argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    listed = json.loads(result.stdout) if result.returncode == 0 else {}
    names = [name for group in listed.values() for name in group.get("hosts", ())]
    if not names:
        raise Refusal(f"{inventory} gives no hosts; Ansible says: {result.stderr.strip()[-500:]}")
    return {name: listed["_meta"]["hostvars"].get(name, {}) for name in names}


def _host(name: str | None, variables: Mapping[str, Any], origin: str) -> str:
    chosen = name or variables.get("testbed_suite", "standard")
    if "{{" in str(chosen):
        raise Refusal(f"{origin}: testbed_suite is a template; name the suite as an argument")
    known = project.constant("variants.yml", "variants")
    sets = project.constant("pins.yml", "pin_sets").values()
    components = {
        *(c for s in sets for c in s["components"]),
        *variables.get("testbed_components", ()),
    }
    own = Node(variables.get("testbed_variants"), origin, key="testbed_variants")
    known = {**known, **variants.declared(own, known, components)}
    loaded = suite.load(suite.find(Node(chosen, "SUITE"), project.SUITES), stacks.names(known))
    names = loaded["stacks"] + [loaded["baseline"] + CONTROL] * loaded["control"]
    isolations = [
        known.get(each.removesuffix(CONTROL).rpartition("/")[2], {}).get(
            "isolation", "shared-kernel"
        )
        for each in names
    ]
    places = storage.own(variables.get("testbed_storage") or {})
    cases = [
        ({**case, "storage": place}, estimate.seconds(case, isolations))
        for case in loaded["cases"]
        for place in (places if case["storage"] == storage.OWN else [case["storage"]])
    ]
    body = [
        [
            units.clock(block * estimate.blocks(case)) + "+" * estimate.is_open(case),
            estimate.blocks(case),
            case_label(case),
        ]
        for case, block in cases
    ]
    samples = len(names) * sum(estimate.blocks(case) for case, _ in cases)
    return (
        f"Suite {loaded['name']}, each case under: {', '.join(names)}\n\n"
        f"{tabulate(body, ['time', 'blocks', 'case'], disable_numparse=True)}\n\n"
        f"{len(cases) * len(names)} cells, {samples} samples: {estimate.total(cases)}."
    )


def describe(name: str | None, inventory: Path | None) -> str:
    """Hosts with the same plan share it."""
    if inventory is None:
        return _host(name, {}, "")
    plans: dict[str, list[str]] = {}
    for host, variables in _hosts(inventory).items():
        plans.setdefault(_host(name, variables, str(inventory)), []).append(host)
    return "\n\n".join(f"On {', '.join(hosts)}\n{text}" for text, hosts in plans.items())
