"""Loading KVM's kernel modules, now and at boot, and setting the permissions of its devices."""

from __future__ import annotations

import grp
import os
from pathlib import Path

from ..common import process
from ..linux import kvm
from ..state import ledger

_AT_BOOT = Path("/etc/modules-load.d/testbed.conf")
_RULES = Path("/etc/udev/rules.d/65-testbed-kvm.rules")
_DEVICES = ("kvm", "vhost-vsock", "vhost-net")


def ensure(check: bool) -> tuple[list[str], list[str]]:
    """Set up KVM. Return the changes, and a warning for each module that does not load."""
    os.umask(0o022)
    changes, problems, loadable = [], [], []
    for module in (kvm.vendor_module() or "kvm", "vhost_vsock", "vhost_net"):
        # modprobe prints each module that it loads, but none that is already loaded or built in.
        argv = ["modprobe", "--verbose"]
        if check:
            argv.append("--dry-run")
        result = process.run([*argv, module], 300)
        if result.status != 0:
            problems.append(f"the module {module} does not load ({result.complaint()})")
            continue
        if "insmod" in result.text:
            changes.append(f"load {module}")
        loadable.append(module)
    changes += ledger.own_file(_AT_BOOT, "".join(f"{name}\n" for name in loadable), check)
    return changes + _permissions(check), problems


def _permissions(check: bool) -> list[str]:
    """Give the group `kvm`, if it exists, access to the devices. Return the changes."""
    group = next((entry.gr_gid for entry in grp.getgrall() if entry.gr_name == "kvm"), None)
    nodes = [node for node in (Path("/dev", name) for name in _DEVICES) if node.exists()]
    wrong = [n for n in nodes if (n.stat().st_gid, n.stat().st_mode & 0o060) != (group, 0o060)]
    if group is None or not wrong:
        return []
    rules = "".join(f'KERNEL=="{name}", GROUP="kvm", MODE="0660"\n' for name in _DEVICES)
    changes = ledger.own_file(_RULES, rules, check)
    if not check:
        for node in wrong:
            os.chown(node, 0, group)
            node.chmod(node.stat().st_mode | 0o060)
    return changes + [f"give the group kvm {node}" for node in wrong]
