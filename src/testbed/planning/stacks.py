"""Stacks: what each is made of on one host, and whether that host can run it at all."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.host import layout
from testbed.host.engines import ENGINES

NATIVE = "native"


def names(variants: Mapping[str, Any]) -> list[str]:
    engines = [name for name in ENGINES if name != NATIVE]
    return [NATIVE, *(f"{engine}/{variant}" for engine in engines for variant in variants)]


def _binary(name: str, pin: Mapping[str, Any]) -> str:
    return str(layout.COMPONENTS / name / pin.get("version", "distribution") / name)


def component(name: str, pins: Mapping[str, Any]) -> dict[str, Any]:
    """What the `components` module needs to install one."""
    pin = pins[name]
    return {
        "name": name,
        "package": pin["package"],
        "version": pin.get("version"),
        "split_off": pin.get("split_off", []),
        "binary": None if name in ENGINES else _binary(name, pin),
    }


def resolve(
    name: str, variants: Mapping[str, Any], pins: Mapping[str, Any], survey: Mapping[str, Any]
) -> dict[str, Any]:
    engine, _, variant_name = name.partition("/")
    stack: dict[str, Any] = {
        "name": name,
        "engine": engine,
        "variant": None,
        "component": None,
        "binary": None,
        "flags": {},
        "isolation": "shared-kernel",
        "needs_kvm": False,
    }
    if engine != NATIVE:
        variant = variants[variant_name]
        pin = pins[variant["runtime"]]
        flags = {**pin.get("flags", {}), **variant.get("flags", {})}
        stack.update(
            variant=variant_name,
            engine_version=pins[engine].get("version"),
            component=variant["runtime"],
            binary=_binary(variant["runtime"], pin),
            flags={key: value for key, value in flags.items() if key not in pin.get("lacks", [])},
            isolation=variant["isolation"],
            needs_kvm=variant.get("needs_kvm", False),
        )
    return {**stack, "skip": _obstacle(stack, survey)}


def _obstacle(stack: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    if ENGINES[stack["engine"]].needs_systemd and not survey["system"]["systemd"]:
        return f"{stack['engine']} needs systemd, which this host does not run; use podman stacks"
    if stack["engine"] == "docker" and survey["docker_obstacle"]:
        return str(survey["docker_obstacle"])
    if stack["needs_kvm"] and not survey["hardware"]["kvm_device"]:
        return "there is no /dev/kvm; turn on virtualisation in the firmware, and load kvm"
    return None


def docker_runtime(stack: Mapping[str, Any]) -> dict[str, Any]:
    """The stack's entry under `runtimes` in daemon.json."""
    flags = [f"--{name}={value}" for name, value in stack["flags"].items()]
    return {"path": stack["binary"], "runtimeArgs": flags}
