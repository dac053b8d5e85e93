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
from testbed.config import scaling, storage_names, suite, variants
from testbed.config.source import Node
from testbed.host.common import units
from testbed.host.common.errors import Refusal
from testbed.host.common.names import CONTROL, case_label

from . import description, estimate, pin_sets, storage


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
    shipped = pin_sets.components(project.constant("pins.yml", "pin_sets"))
    components = {*shipped, *variables.get("testbed_components", ())}
    own = Node(variables.get("testbed_variants"), origin, key="testbed_variants")
    known = variants.known(own, project.constant("variants.yml", "variants"), components)
    loaded = suite.load(suite.find(Node(chosen, "SUITE"), project.SUITES), known)
    if variables.get("testbed_scale"):
        scale = Node(variables["testbed_scale"], origin, key="testbed_scale")
        loaded = scaling.scaled(loaded, scale.read(scaling.factor))
    names = loaded["stacks"] + [loaded["baseline"] + CONTROL] * loaded["control"]

    def variant(stack: str) -> Mapping[str, Any]:
        return dict(known.get(stack.removesuffix(CONTROL).rpartition("/")[2], {}))

    # What else is skipped depends on the host, and is for preflight to say.
    never = {each: variant(each)["unsupported"] for each in names if "unsupported" in variant(each)}

    def isolations(case: Mapping[str, Any]) -> list[str]:
        plain = (each.removesuffix(CONTROL) for each in names if each not in never)
        used = (each for each in plain if each in case.get("stacks", [each]))
        return [variant(each).get("isolation", "shared-kernel") for each in used]

    places = storage.own(variables.get("testbed_storage") or {})
    cases = [
        ({**case, "storage": place}, estimate.seconds(case, isolations(case)))
        for case in loaded["cases"]
        for place in (places if case["storage"] == storage_names.OWN else [case["storage"]])
    ]
    body = [
        [
            units.clock(block * estimate.blocks(case)) + "+" * estimate.is_open(case),
            estimate.blocks(case),
            case_label(case) + (f", under {', '.join(case['stacks'])}" if "stacks" in case else ""),
        ]
        for case, block in cases
    ]
    samples = sum(len(isolations(case)) * estimate.blocks(case) for case, _ in cases)
    cells = sum(len(isolations(case)) for case, _ in cases)
    skipped = "".join(f"{line}\n" for line in description.skipped_lines(never.items()))
    return (
        f"Suite {loaded['name']}, each case under: {', '.join(names)}\n{skipped}\n"
        f"{tabulate(body, ['time', 'blocks', 'case'], disable_numparse=True)}\n\n"
        f"{cells} cells, {samples} samples: {estimate.total(cases)}."
    )


def describe(name: str | None, inventory: Path | None, scale: float | None) -> str:
    """Hosts with the same plan share it."""
    given = {"testbed_scale": scale} if scale else {}
    if inventory is None:
        return _host(name, given, "--scale")
    plans: dict[str, list[str]] = {}
    for host, variables in _hosts(inventory).items():
        plans.setdefault(_host(name, {**variables, **given}, str(inventory)), []).append(host)
    return "\n\n".join(f"On {', '.join(hosts)}\n{text}" for text, hosts in plans.items())
