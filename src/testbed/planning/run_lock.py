"""Makes a lock from what a run recorded: its pins and variants, and its stacks' proofs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from testbed import project
from testbed.config import lock_file, pins, stack_names
from testbed.config.source import Node
from testbed.host.common.errors import Refusal
from testbed.host.common.names import CONTROL
from testbed.host.common.paths import FORMAT, STANDARD_IMAGE
from testbed.host.model import (
    HostRecord,
    InstalledComponent,
    LockedComponent,
    LockedHost,
    LockFile,
    Pin,
    RunRecord,
    StackRecord,
    Variant,
)

from . import host_requirements


def make(run: RunRecord, hosts: Mapping[str, HostRecord], where: str) -> LockFile:
    """The lock of a run, given the host.json of each host that has one.

    The run is not trusted, so the result is checked like a lock file. `where` names the run in an
    error.
    """
    lock: LockFile = {
        "format": FORMAT,
        "hosts": {name: _host(run, name, host, where) for name, host in hosts.items()},
        "images": run["images"],
        "run": run["run"],
    }
    lock_file.read(Node(lock, where))
    return lock


def _host(run: RunRecord, name: str, host: HostRecord, where: str) -> LockedHost:
    proven = {
        stack.removesuffix(CONTROL): record
        for stack, record in host["stacks"].items()
        if record["status"] == "proven"
    }
    pinned = run["pins"][name]["components"]
    components: dict[str, LockedComponent] = {}
    try:
        variants = _variants(run, name, proven)
        for stack, record in proven.items():
            for role, part in stack_names.components(stack, variants).items():
                components.setdefault(part, {"pin": _pin(part, pinned[part], host)})
                if role == "engine" or role == "runtime":
                    components[part] = _component(components[part]["pin"], record[role])
    except KeyError as error:
        raise Refusal(f"{where}: {name} has a stack, but no record of its {error}") from error
    images = host.get("images") or ([STANDARD_IMAGE] if host["image"] else [])
    return {
        "system": f"{host['system']['id']} {host['system']['version']}",
        "arch": host_requirements.architecture(host["system"]),
        "kernel": host["kernel"]["release"],
        "stacks": list(proven),
        "components": components,
        "variants": variants,
        "files": {k: v for record in proven.values() for k, v in record.get("files", {}).items()},
        "images": list(images),
    }


def _variants(run: RunRecord, host: str, proven: Mapping[str, StackRecord]) -> dict[str, Variant]:
    """The variants of the proven stacks."""
    records = {stack.rpartition("/")[2]: record for stack, record in proven.items()}
    records.pop(stack_names.NATIVE, None)
    if "variants" in run:
        return {name: _without_empty(run["variants"][host][name]) for name in records}
    # The oldest runs record only the flags that each stack ran with.
    shipped = project.constant("variants.yml", "variants")
    found = {}
    for name, record in records.items():
        of_pin = run["pins"][host]["components"][shipped[name]["runtime"]].get("flags", {})
        flags = {key: value for key, value in record["flags"].items() if of_pin.get(key) != value}
        found[name] = _without_empty({**shipped[name], "flags": flags})
    return found


def _without_empty(variant: Variant) -> Variant:
    return cast(Variant, {key: value for key, value in variant.items() if value})


def _pin(name: str, pin: Pin, host: HostRecord) -> Pin:
    """A stored pin with only what has an effect on this host."""
    dropped = {*pins.unused_keys(name, pin), "locked", "near", "former"}
    kept = cast(Pin, {key: value for key, value in pin.items() if value and key not in dropped})
    arch = host["system"]["package_arch"]
    if "digests" in kept:
        kept["digests"] = {key: value for key, value in kept["digests"].items() if key == arch}
    return kept


def _component(pin: Pin, installed: InstalledComponent) -> LockedComponent:
    component: LockedComponent = {"pin": pin}
    if installed["package"]:
        packages = (
            each.partition("=") for each in (installed["package"], *installed.get("helpers", ()))
        )
        component["packages"] = {name: version for name, _, version in packages}
    component["digest"] = installed["digest"]
    return component
