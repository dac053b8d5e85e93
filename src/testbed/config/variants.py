"""Variants: a runtime with named settings. docs/stacks.md has the format."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

from testbed.host.common import units
from testbed.host.engines import ENGINES
from testbed.host.workloads.base import Param, one_of

from . import pins
from .source import Node, matching

_ISOLATIONS = ("shared-kernel", "user-space-kernel", "virtual-machine")
# By interface. `kernel` and `initrd` name components, and are settings of both.
SETTINGS: Mapping[str, Mapping[str, Param]] = {
    "oci": {},
    "shim": {},
    "kata": {
        "hypervisor": Param(one_of("qemu", "clh"), "qemu"),
        "shared_fs": Param(one_of("virtio-fs", "9p"), "virtio-fs"),
        "cache": Param(one_of("never", "metadata", "auto", "always"), "auto"),
        "direct_io": Param(units.switch, False),
        "dax": Param(units.whole, 0),
        "block": Param(units.switch, False),
        "template": Param(units.switch, False),
    },
    "firecracker": {"cache_type": Param(one_of("Writeback", "Unsafe"), "Writeback")},
}
GUEST_FILES = ("kernel", "initrd")
_KEYS = ("like", "runtime", "isolation", "interface", "flags", "settings", "needs_kvm")
_DEVICE = matching(r"/dev/[\w./-]+", "a path under /dev")


def interface(variant: Mapping[str, Any]) -> str:
    return str(variant.get("interface", "oci"))


def starts_guest(variant: Mapping[str, Any]) -> bool:
    """Whether it is a virtual machine that the testbed configures, and so gives its size."""
    return bool(SETTINGS[interface(variant)])


def needs_kvm(variant: Mapping[str, Any]) -> bool:
    return variant.get("needs_kvm", False) or variant.get("isolation") == "virtual-machine"


def settings(variant: Mapping[str, Any]) -> dict[str, Any]:
    """With the defaults, and without those of virtio-fs where there is none."""
    defaults = {name: param.default for name, param in SETTINGS[interface(variant)].items()}
    found = {**defaults, **variant.get("settings", {})}
    unused = ("cache", "dax") if found.get("shared_fs") == "9p" else ()
    return {name: value for name, value in found.items() if name not in unused}


def declared(
    setting: Node, shipped: Mapping[str, Any], components: Collection[str]
) -> dict[str, dict[str, Any]]:
    """`testbed_variants`, checked."""
    engines = {engine.component for engine in ENGINES.values()}
    runtimes = [name for name in components if name not in engines]
    return {
        name: _variant(node, shipped, runtimes) for name, node in setting.named(pins.NAME).items()
    }


def known(setting: Node, shipped: Mapping[str, Any], components: Collection[str]) -> dict[str, Any]:
    return {**shipped, **declared(setting, shipped, components)}


def _variant(node: Node, shipped: Mapping[str, Any], runtimes: Collection[str]) -> dict[str, Any]:
    fields = node.fields((*_KEYS, "needs_device"))
    variant = dict(shipped[fields["like"].name("variant", shipped)]) if "like" in fields else {}
    readers: Mapping[str, Callable[[Node], Any]] = {
        "runtime": lambda entry: entry.name("component", runtimes),
        "isolation": lambda entry: entry.name("isolation", _ISOLATIONS),
        "interface": lambda entry: entry.name("interface", SETTINGS),
        "needs_kvm": lambda entry: entry.read(units.switch),
        "needs_device": lambda entry: entry.axis(lambda item: item.read(_DEVICE)),
        "flags": lambda entry: {**variant.get("flags", {}), **pins.flags(entry)},
    }
    variant.update({key: read(fields[key]) for key, read in readers.items() if key in fields})
    for key in ("runtime", "isolation"):
        if key not in variant:
            raise node.error(f"the key {key!r} is missing; give it, or name a variant under `like`")
    params = SETTINGS[interface(variant)]
    names = [*params, *(GUEST_FILES if params else ())]
    given = fields["settings"].fields(names, "setting") if "settings" in fields else {}
    own = {
        key: entry.read(params[key].read) if key in params else entry.name("component", runtimes)
        for key, entry in given.items()
    }
    variant["settings"] = {**variant.get("settings", {}), **own}
    mistake = _mistake(variant)
    if mistake:
        raise node.error(mistake)
    return variant


def _mistake(variant: Mapping[str, Any]) -> str | None:
    """A setting that would have no effect, or that the runtime would refuse."""
    kind, found = interface(variant), settings(variant)
    if kind != "oci" and variant.get("flags"):
        return f"a runtime with the interface {kind} takes no flags"
    if starts_guest(variant) and variant["isolation"] != "virtual-machine":
        return f"{kind} needs isolation: virtual-machine"
    if kind == "firecracker" and "kernel" not in found:
        return "Firecracker needs settings.kernel, the component that is its guest's kernel"
    if kind != "kata":
        return None
    if found["shared_fs"] == "9p":
        if found["hypervisor"] != "qemu":
            return "only QEMU offers 9p"
        if {"cache", "dax"} & {*variant["settings"]} or (found["direct_io"] and not found["block"]):
            return "9p has no cache, dax or direct_io; use shared_fs: virtio-fs"
    elif found["template"]:
        return "Kata cannot clone a guest that has virtio-fs; use shared_fs: 9p"
    elif found["dax"] and found["cache"] not in ("auto", "always"):
        return "Kata uses DAX only with cache: auto or always"
    return None


def nodes(stacks: Collection[str], variants: Mapping[str, Any]) -> list[str]:
    """The device files that these stacks ask of a host."""
    used = [variants.get(name.rpartition("/")[2], {}) for name in stacks]
    lists = (v.get("needs_device", []) + ["/dev/kvm"] * needs_kvm(v) for v in used)
    return sorted({node for wanted in lists for node in wanted})
