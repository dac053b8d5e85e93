"""What KVM needs on a host: kernel modules, now and at boot, and access to its devices.

The role `machine` makes the changes, with stock modules.
"""

from __future__ import annotations

import grp
import os
from pathlib import Path
from typing import Collection

from ..linux import kvm
from ..model.kvm_setup import SystemFile
from ..state import ledger

_AT_BOOT = Path("/etc/modules-load.d/testbed.conf")
_RULES = Path("/etc/udev/rules.d/65-testbed-kvm.rules")
_LOADED = Path("/sys/module")
_DEV = Path("/dev")
_DEVICES = ("kvm", "vhost-vsock", "vhost-net")


def _modules() -> list[str]:
    return [kvm.vendor_module() or "kvm", "vhost_vsock", "vhost_net"]


def modules_to_load() -> list[str]:
    """Return the modules that are not loaded. One that is built in may be among them."""
    return [name for name in _modules() if not (_LOADED / name).exists()]


def closed_devices() -> list[str]:
    """Return the devices that the group `kvm` cannot use, or none if there is no such group."""
    group = next((entry.gr_gid for entry in grp.getgrall() if entry.gr_name == "kvm"), None)
    if group is None:
        return []
    found = {node: node.stat() for node in (_DEV / name for name in _DEVICES) if node.exists()}
    return [
        str(node)
        for node, status in found.items()
        if (status.st_gid, status.st_mode & 0o060) != (group, 0o060)
    ]


def prepare_files(unloadable: Collection[str], check: bool) -> list[SystemFile]:
    """Return the files that have to be written for the next boot, and note them in the ledger."""
    os.umask(0o022)
    # systemd-modules-load would fail at every boot on a module that does not load.
    wanted = {_AT_BOOT: "".join(f"{name}\n" for name in _modules() if name not in unloadable)}
    if closed_devices():
        wanted[_RULES] = "".join(f'KERNEL=="{n}", GROUP="kvm", MODE="0660"\n' for n in _DEVICES)
    differing = [
        path for path, text in wanted.items() if not path.exists() or path.read_text() != text
    ]
    if not check:
        ledger.reserve_files(differing)
    return [{"dest": str(path), "content": wanted[path]} for path in differing]
