"""What a runtime's settings mean for isolation. docs/settings.md names the sources."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from testbed.host.model import StackRecord

IsolationChange = Literal["weaker", "stricter", "same", "unknown"]
# The value of a flag that a stack does not set.
DEFAULT = "default"
_WEAKER, _USUAL, _STRICTER = -1, 0, 1


class TradeOff(NamedTuple):
    """What some values of one setting mean."""

    setting: str
    # A regular expression.
    values: str
    # How well it isolates, against the default of the runtime's current release.
    strength: int
    meaning: str


_GVISOR = (
    TradeOff("platform", "systrap", _USUAL, "system calls are caught with seccomp"),
    TradeOff("platform", "ptrace", _USUAL, "system calls are caught with ptrace"),
    TradeOff(
        "platform",
        "kvm",
        _USUAL,
        "the sandbox uses the host's KVM; gVisor advises against that inside a virtual machine, "
        "since nested virtualization has had security faults",
    ),
    TradeOff(
        "directfs",
        "true",
        _USUAL,
        "gVisor's kernel opens the container's files itself, so it has more privileges and a "
        "looser seccomp filter",
    ),
    TradeOff(
        "directfs", "false", _STRICTER, "only a separate process, the gofer, opens the host's files"
    ),
    TradeOff(
        "overlay2", "none", _WEAKER, "writes to the container's root reach the host's filesystem"
    ),
    TradeOff(
        "overlay2", "root:memory.*", _USUAL, "files written to the root take the sandbox's memory"
    ),
    TradeOff("overlay2", "root:.*", _USUAL, "writes to the root stay in one file of the host"),
    TradeOff(
        "overlay2",
        "all:.*",
        _STRICTER,
        "writes to volumes never reach the host, and are lost with the container",
    ),
    TradeOff("file-access", "shared", _USUAL, "the sandbox sees outside changes to its root"),
    TradeOff(
        "file-access",
        "exclusive",
        _USUAL,
        "the sandbox may miss outside changes to its root, such as by docker cp",
    ),
    TradeOff(
        "file-access-mounts", "shared", _USUAL, "the sandbox sees outside changes to its volumes"
    ),
    TradeOff(
        "file-access-mounts",
        "exclusive",
        _USUAL,
        "all volumes are cached, which is safe only if nothing else changes their files",
    ),
    TradeOff("network", "sandbox", _USUAL, "gVisor's own network stack handles all traffic"),
    TradeOff(
        "network",
        "host",
        _WEAKER,
        "the container's sockets are the host kernel's, which exposes its network stack and "
        "loosens the seccomp filter",
    ),
    TradeOff("network", "none", _STRICTER, "the sandbox has no network but its loopback"),
    TradeOff("net-raw", "false", _USUAL, "the container has no raw sockets"),
    TradeOff("net-raw", "true", _WEAKER, "the container can forge packets"),
    TradeOff("host-uds", "none", _USUAL, "the host's Unix sockets are out of reach"),
    TradeOff(
        "host-uds", "open|create|all", _WEAKER, "Unix sockets in volumes connect it to the host"
    ),
)
_GUESTS = (
    TradeOff(
        "hypervisor", "qemu", _USUAL, "the host's kernel serves the guest's network and vsock"
    ),
    TradeOff(
        "hypervisor",
        "clh",
        _STRICTER,
        "the guest's network and vsock are served outside the host's kernel",
    ),
    TradeOff("shared_fs", "virtio-fs", _USUAL, "a separate, confined process serves the files"),
    TradeOff(
        "shared_fs", "9p", _WEAKER, "QEMU itself serves the files, and not a confined virtiofsd"
    ),
    TradeOff("cache", "never", _USUAL, "the guest caches nothing of the shared files"),
    TradeOff("cache", "auto", _USUAL, "the guest soon sees the host's changes to shared files"),
    TradeOff(
        "cache",
        "metadata|always",
        _USUAL,
        "the guest's cache never expires, so it may miss the host's changes to shared files",
    ),
    TradeOff("direct_io", "false", _USUAL, "direct I/O in the guest is cached by the host"),
    TradeOff("direct_io", "true", _USUAL, "direct I/O in the guest bypasses the host's cache"),
    TradeOff("dax", "0", _USUAL, "file data is copied into the guest"),
    TradeOff(
        "dax", r"\d+", _WEAKER, "the guest maps the host's page cache; Kata calls that experimental"
    ),
    TradeOff("block", "false", _USUAL, "storage is shared with the guest as files"),
    TradeOff(
        "block",
        "true",
        _USUAL,
        "a volume must be a block device; Kata then also hands the guest a snapshotter's devices, "
        "which is unsafe if they hold others' files",
    ),
    TradeOff("template", "false", _USUAL, "each guest boots with memory of its own"),
    TradeOff(
        "template",
        "true",
        _WEAKER,
        "guests share memory pages, which opens a side channel between them (CVE-2015-2877)",
    ),
    TradeOff("cache_type", "Writeback", _USUAL, "the guest's flushes reach the host's disk"),
    TradeOff(
        "cache_type", "Unsafe|none", _USUAL, "flushes are ignored, so a host's crash can lose data"
    ),
)
_BY_ISOLATION = {"user-space-kernel": _GVISOR, "virtual-machine": _GUESTS}


def options(stack: StackRecord) -> dict[str, str]:
    """A stack's flags and settings, with each value as a suite spells it."""
    found = dict(stack["flags"])
    for name, value in stack.get("settings", {}).items():
        found[name] = str(value).lower() if isinstance(value, bool) else str(value)
    return found


def of(stack: StackRecord, setting: str) -> TradeOff | None:
    """What a stack's value of one setting means, or None if that is not known."""
    value = options(stack).get(setting)
    if value is None:
        return TradeOff(setting, DEFAULT, _USUAL, "the release's default")
    table = _BY_ISOLATION.get(stack["isolation"], ())
    matches = (each for each in table if each.setting == setting)
    return next((each for each in matches if re.fullmatch(each.values, value)), None)


def change(before: StackRecord, after: StackRecord, setting: str) -> IsolationChange:
    """How the isolation changes with one setting, between two stacks of the same runtime."""
    was, now = of(before, setting), of(after, setting)
    if was is None or now is None:
        return "unknown"
    if was.strength == now.strength:
        return "same"
    return "stricter" if now.strength > was.strength else "weaker"


def against_default(stack: StackRecord, setting: str) -> IsolationChange:
    """How a stack's value of one setting isolates, against the runtime's default."""
    return change({**stack, "flags": {}, "settings": {}}, stack, setting)
