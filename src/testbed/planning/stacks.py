"""Stacks: what each is made of on one host, and whether that host can run it at all."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from testbed.config import pins, releases, stack_names, variants
from testbed.config.stack_names import NATIVE
from testbed.host import runtimes
from testbed.host.common.errors import Refusal
from testbed.host.engines import ENGINES
from testbed.host.linux import kvm
from testbed.host.model import (
    ComponentRole,
    EngineName,
    FittedCase,
    Pin,
    Stack,
    Storage,
    Survey,
    Variant,
)
from testbed.host.model.stacks import variant_of

from . import filesystems, guests, host_requirements, reboots

# Between two reasons for which one stack is skipped.
BESIDES = "; besides, "


def resolve(
    name: str, known: Mapping[str, Variant], pinned: Mapping[str, Pin], survey: Survey
) -> Stack:
    """Resolve a stack's name for one host: its components and settings, and any skip reason."""
    engine, _, variant_name = name.rpartition("/")
    variant: Variant = {"isolation": "shared-kernel"} if name == NATIVE else known[variant_name]
    stack: Stack = {
        "name": name,
        # The suite's reader has checked the name.
        "engine": cast(EngineName, engine or variants.family_of(variant).own_engine or NATIVE),
        "client": [],
        "variant": None if name == NATIVE else variant_name,
        "components": {},
        "binary": None,
        "flags": {},
        "interface": variants.interface(variant),
        "settings": variants.settings(variant),
        "guest": None,
        "isolation": variant["isolation"],
        "needs_kvm": variants.needs_kvm(variant),
        "skip": _variant_skip_reason(variant, survey),
    }
    if name == NATIVE or stack["skip"]:
        return stack
    stack["skip"] = _pin_skip_reason(stack, variant, pinned, survey)
    if stack["skip"]:
        return stack
    _add_components(stack, variant, pinned, host_requirements.architecture(survey["system"]))
    ENGINES[stack["engine"]].complete(stack, survey)
    if variants.starts_guest(variant):
        guests.complete(stack, survey)
    return _with_skip(stack, _lacking_flag(stack, variant) or _skip_reason(stack, survey))


def _with_skip(stack: Stack, reason: str | None) -> Stack:
    """The stack with this skip reason, which a stored plan has as the last key."""
    others = {key: value for key, value in stack.items() if key != "skip"}
    return cast(Stack, {**others, "skip": reason})


def _variant_skip_reason(variant: Variant, survey: Survey) -> str | None:
    """Why the variant's own entry rules it out on this host, or None."""
    wanted = variant.get("needs_device")
    if wanted and not {*wanted} & {*survey["nodes"]}:
        return (
            f"the host has none of {', '.join(wanted)}; use one with that hardware and its driver"
        )
    return variant.get("unsupported")


def _pin_skip_reason(
    stack: Stack, variant: Variant, pinned: Mapping[str, Pin], survey: Survey
) -> str | None:
    """Why one of the stack's pinned components cannot be used on this host, or None."""
    names = [name for name in _roles(stack, variant).values() if name in pinned]
    return next(
        filter(None, (pins.skip_reason(name, pinned[name], survey) for name in names)), None
    )


def _roles(stack: Stack, variant: Variant) -> dict[ComponentRole, str]:
    """The names of the components that the stack needs."""
    return stack_names.components(stack["name"], {variant_of(stack): variant})


def _add_components(stack: Stack, variant: Variant, pinned: Mapping[str, Pin], arch: str) -> None:
    for role, name in _roles(stack, variant).items():
        if name not in pinned:
            raise Refusal(f"{stack['name']} needs {name}; add it to testbed_components")
        stack["components"][role] = pins.component(name, pinned[name], arch)
    pin = pinned[variant["runtime"]]
    flags = {**pin.get("flags", {}), **variant.get("flags", {})}
    lacking = releases.lacking_flags(variant["runtime"], pin)
    stack["client"] = ENGINES[stack["engine"]].client(stack["components"])
    stack["binary"] = stack["components"]["runtime"]["binary"]
    stack["flags"] = {key: value for key, value in flags.items() if key not in lacking}


def _lacking_flag(stack: Stack, variant: Variant) -> str | None:
    """Why the release cannot do what the variant's flags turn on, or None.

    A release without a flag behaves as if that flag were off.
    """
    runtime = stack["components"]["runtime"]
    for name, value in variant.get("flags", {}).items():
        if name not in stack["flags"] and value not in ("false", "none"):
            return f"{runtime['name']} {runtime['version']} has no --{name}; pin a newer release"
    return None


def _skip_reason(stack: Stack, survey: Survey) -> str | None:
    """Why the host cannot run a stack whose components it can install, or None."""
    engine = ENGINES[stack["engine"]]
    reason = (
        engine.skip_reason(stack)
        or guests.skip_reason(stack, survey)
        or engine.version_skip_reason(stack, survey["system"])
        or runtimes.of(stack).kernel_skip_reason(survey)
    )
    no_kvm = kvm_skip_reason(survey) if stack["needs_kvm"] else None
    if reason:
        return f"{reason}{BESIDES}{no_kvm}" if no_kvm else reason
    return (
        engine.daemon_skip_reason(stack, survey)
        or no_kvm
        or filesystems.skip_reason(stack, survey)
        # Last, so that a stack is reported as waiting for a reboot only if that is all it needs.
        or _controller_skip_reason(stack, survey)
    )


def kvm_skip_reason(survey: Survey) -> str | None:
    """Why KVM will not be usable on this host after provisioning, or None."""
    # Provisioning loads the module, where there is one and the kernel is the host's own.
    loadable = survey["kvm_module"] and not survey["system"]["shares_kernel"]
    if not loadable and kvm.absence(survey):
        return f"there is no /dev/kvm: {kvm.absence(survey)}"
    return survey["kvm_obstacle"]


def _controller_skip_reason(stack: Stack, survey: Survey) -> str | None:
    family = runtimes.of(stack)
    for controller in family.controllers:
        if controller not in survey["kernel"]["controllers"]:
            return f"{family.title} needs {reboots.missing_controller(controller, survey)}"
    return None


def case_skip_reason(stack: Stack, case: FittedCase, place: Storage | None) -> str | None:
    """Why a usable stack cannot run this case on the storage `place`, or None."""
    if stack["skip"]:
        return None
    reason = ENGINES[stack["engine"]].case_skip_reason(stack, case)
    if not reason and stack["guest"]:
        return guests.case_skip_reason(stack, case, place)
    return reason
