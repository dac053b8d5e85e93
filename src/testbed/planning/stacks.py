"""Stacks: what each is made of on one host, and whether that host can run it at all."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.config import pins, releases, variants
from testbed.config.stack_names import NATIVE
from testbed.host.common import paths
from testbed.host.common.errors import Refusal
from testbed.host.engines import ENGINES
from testbed.host.linux import kvm

from . import filesystems, guests, gvisor

# Between two reasons for which one stack is skipped.
BESIDES = "; besides, "


def resolve(
    name: str, known: Mapping[str, Any], pinned: Mapping[str, Any], survey: Mapping[str, Any]
) -> dict[str, Any]:
    engine, _, variant_name = name.rpartition("/")
    variant = {"isolation": "shared-kernel"} if name == NATIVE else known[variant_name]
    interface = variants.interface(variant)
    stack: dict[str, Any] = {
        "name": name,
        "engine": engine or ("firecracker" if interface == "firecracker" else NATIVE),
        "client": [],
        "variant": None if name == NATIVE else variant_name,
        "components": {},
        "binary": None,
        "flags": {},
        "interface": interface,
        "settings": variants.settings(variant),
        "guest": None,
        "isolation": variant["isolation"],
        "needs_kvm": variants.needs_kvm(variant),
    }
    reason = _ruled_out(variant, survey)
    if name != NATIVE and not reason:
        lacks = (
            pins.skip_reason(part, pinned[part], survey)
            for part in _roles(stack, variant).values()
            if part in pinned
        )
        reason = next(filter(None, lacks), None)
    if name != NATIVE and not reason:
        _add_components(stack, variant, pinned, survey["system"]["package_arch"])
        if stack["engine"] == "docker" and not stack["components"]["engine"]["version"]:
            stack["components"]["engine"]["found_version"] = survey.get("docker_version")
        if variants.starts_guest(variant):
            guests.complete(stack, survey)
        reason = _obstacle(stack, survey)
    return {**stack, "skip": reason}


def _ruled_out(variant: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    """What the variant's own entry says against it."""
    wanted = variant.get("needs_device")
    if wanted and not {*wanted} & {*survey["nodes"]}:
        return (
            f"the host has none of {', '.join(wanted)}; use one with that hardware and its driver"
        )
    reason: str | None = variant.get("unsupported")
    return reason


def _roles(stack: Mapping[str, Any], variant: Mapping[str, Any]) -> dict[str, str]:
    engine = ENGINES[stack["engine"]]
    roles = {
        "engine": engine.component,
        "loader": engine.loader,
        "runtime": variant["runtime"],
        **{role: stack["settings"].get(role) for role in variants.GUEST_FILES},
    }
    return {role: name for role, name in roles.items() if name}


def _add_components(
    stack: dict[str, Any], variant: Mapping[str, Any], pinned: Mapping[str, Any], arch: str
) -> None:
    engine = ENGINES[stack["engine"]]
    for role, name in _roles(stack, variant).items():
        if name not in pinned:
            raise Refusal(f"{stack['name']} needs {name}; add it to testbed_components")
        stack["components"][role] = pins.component(name, pinned[name], arch)
    pin = pinned[variant["runtime"]]
    flags = {**pin.get("flags", {}), **variant.get("flags", {})}
    lacking = releases.lacking_flags(variant["runtime"], pin)
    stack.update(
        client=engine.client(stack["components"]),
        binary=stack["components"]["runtime"]["binary"],
        flags={key: value for key, value in flags.items() if key not in lacking},
    )


def _obstacle(stack: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    engine = ENGINES[stack["engine"]]
    is_gvisor = stack["isolation"] == "user-space-kernel"
    reason = engine.obstacle(stack) or guests.obstacle(stack, survey)
    if engine.component == "containerd" and not reason:
        reason = releases.containerd_obstacle(stack["components"]["engine"], survey["system"])
    if is_gvisor and not reason:
        reason = gvisor.address_obstacle(stack, survey)
    no_kvm = _kvm_obstacle(survey) if stack["needs_kvm"] else None
    if reason:
        return f"{reason}{BESIDES}{no_kvm}" if no_kvm else reason
    if engine.service and not survey["system"]["systemd"]:
        return f"{stack['engine']} needs systemd, which this host does not run; use podman stacks"
    if stack["client"] == ["docker"] and survey["docker_obstacle"]:
        return str(survey["docker_obstacle"])
    reason = no_kvm or filesystems.obstacle(stack, survey)
    # Last, so that a stack is said to wait for a reboot only if that is all it lacks.
    return gvisor.cgroup_obstacle(survey) if is_gvisor and not reason else reason


def _kvm_obstacle(survey: Mapping[str, Any]) -> str | None:
    # Provisioning loads the module, where there is one and the kernel is the host's own.
    loadable = survey["kvm_module"] and not survey["system"]["shares_kernel"]
    if not loadable and kvm.absence(survey):
        return f"there is no /dev/kvm: {kvm.absence(survey)}"
    reason: str | None = survey["kvm_obstacle"]
    return reason


def cannot_give(
    stack: Mapping[str, Any], case: Mapping[str, Any], place: Mapping[str, Any] | None
) -> str | None:
    """Why a stack that runs cannot run this case."""
    if stack["skip"]:
        return None
    reason = ENGINES[stack["engine"]].cannot_give(stack, case)
    return reason or (guests.cannot_give(stack, case, place) if stack["guest"] else None)


def docker_runtime(stack: Mapping[str, Any]) -> dict[str, Any]:
    """The stack's entry under `runtimes` in daemon.json."""
    if stack["interface"] == "oci":
        flags = [f"--{name}={value}" for name, value in stack["flags"].items()]
        return {"path": stack["binary"], "runtimeArgs": flags}
    options = {"options": {"ConfigPath": str(paths.kata_configuration(stack["variant"]))}}
    return {"runtimeType": stack["binary"], **(options if stack["interface"] == "kata" else {})}
