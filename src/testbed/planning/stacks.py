"""Stacks: what each is made of on one host, and whether that host can run it at all."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from testbed.host import kvm, layout, units
from testbed.host.engines import ENGINES
from testbed.host.errors import Refusal

from . import pins
from .source import Node

NATIVE = "native"
_ISOLATIONS = ("shared-kernel", "user-space-kernel")


def declared(setting: Node, components: Collection[str]) -> dict[str, dict[str, Any]]:
    """`testbed_variants`, checked."""
    runtimes = [name for name in components if name not in ENGINES]
    found = {}
    for name, node in setting.named(pins.NAME).items():
        fields = node.fields(("runtime", "isolation", "flags", "needs_kvm"))
        for key in ("runtime", "isolation"):
            if key not in fields:
                raise node.error(f"the key {key!r} is missing")
        found[name] = {
            "runtime": fields["runtime"].name("component", runtimes),
            "isolation": fields["isolation"].name("isolation", _ISOLATIONS),
            "flags": pins.flags(fields.get("flags")),
            "needs_kvm": "needs_kvm" in fields and fields["needs_kvm"].read(units.switch),
        }
    return found


def names(variants: Mapping[str, Any]) -> list[str]:
    engines = [name for name in ENGINES if name != NATIVE]
    return [NATIVE, *(f"{engine}/{variant}" for engine in engines for variant in variants)]


def resolve(
    name: str, variants: Mapping[str, Any], pinned: Mapping[str, Any], survey: Mapping[str, Any]
) -> dict[str, Any]:
    engine, _, variant_name = name.partition("/")
    stack: dict[str, Any] = {
        "name": name,
        "engine": engine,
        "client": [],
        "variant": None,
        "components": {},
        "binary": None,
        "flags": {},
        "isolation": "shared-kernel",
        "needs_kvm": False,
    }
    if engine != NATIVE:
        variant = variants[variant_name]
        if variant["runtime"] not in pinned:
            raise Refusal(f"{name} needs {variant['runtime']}; add it to testbed_components")
        pin, arch = pinned[variant["runtime"]], survey["system"]["package_arch"]
        parts = {
            "engine": pins.component(engine, pinned[engine], arch),
            "runtime": pins.component(variant["runtime"], pin, arch),
        }
        own = parts["engine"]["binary"]
        flags = {**pin.get("flags", {}), **variant.get("flags", {})}
        stack.update(
            client=layout.own_docker_client(Path(own)) if own else [engine],
            variant=variant_name,
            components=parts,
            binary=parts["runtime"]["binary"],
            flags={key: value for key, value in flags.items() if key not in pin.get("lacks", [])},
            isolation=variant["isolation"],
            needs_kvm=variant.get("needs_kvm", False),
        )
    return {**stack, "skip": _obstacle(stack, survey)}


def _obstacle(stack: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    if ENGINES[stack["engine"]].needs_systemd and not survey["system"]["systemd"]:
        return f"{stack['engine']} needs systemd, which this host does not run; use podman stacks"
    if stack["client"] == ["docker"] and survey["docker_obstacle"]:
        return str(survey["docker_obstacle"])
    # Provisioning loads the module, where there is one and the kernel is the host's own.
    loadable = survey["kvm_module"] and not survey["system"]["shares_kernel"]
    if stack["needs_kvm"] and not loadable and kvm.absence(survey):
        return f"there is no /dev/kvm: {kvm.absence(survey)}"
    return None


def docker_runtime(stack: Mapping[str, Any]) -> dict[str, Any]:
    """The stack's entry under `runtimes` in daemon.json."""
    flags = [f"--{name}={value}" for name, value in stack["flags"].items()]
    return {"path": stack["binary"], "runtimeArgs": flags}
