"""Whether KVM is usable, and if not, why not."""

from __future__ import annotations

import copy
import os
import re

from ..common.files import read_text
from ..model import KvmStatus, Machine
from . import kvm_probe

_NESTED = "this is a virtual machine without nested virtualisation; turn that on, or use bare metal"
_FIRMWARE = "virtualisation is off in the firmware; turn on VT-x or AMD-V there"


def vendor_module() -> str | None:
    """Return `kvm_intel` or `kvm_amd` if the processor supports that, otherwise None."""
    flag = re.search(r"^flags\s*:.*\b(vmx|svm)\b", read_text("/proc/cpuinfo") or "", re.M)
    return {"vmx": "kvm_intel", "svm": "kvm_amd"}[flag[1]] if flag else None


def absence(machine: Machine) -> str | None:
    """Return why a host has no /dev/kvm, or None if it has one."""
    arch, system = machine["hardware"]["arch"], machine["system"]
    if machine["hardware"]["kvm_device"]:
        return None
    if arch not in ("x86_64", "aarch64"):
        return f"the kernel is {arch}; KVM needs a 64-bit kernel"
    if system["wsl"]:
        return "WSL2 has it with nestedVirtualization=true in .wslconfig, and its module loaded"
    if system["shares_kernel"]:
        return "this host is a container without /dev/kvm; give it that device, or use bare metal"
    if system["hypervisor"] not in (None, "none"):
        return _NESTED
    if arch == "aarch64":
        return "the firmware did not start the kernel at EL2, or the kernel lacks KVM; update both"
    return _FIRMWARE


def status(machine: Machine) -> KvmStatus:
    """Check whether KVM is usable, by running a tiny guest."""
    # The device may have appeared since the description was made.
    current = copy.deepcopy(machine)
    current["hardware"]["kvm_device"] = os.path.exists("/dev/kvm")
    reason = absence(current)
    if reason:
        return {"usable": False, "reason": f"there is no /dev/kvm: {reason}"}
    failure = kvm_probe.failure(60 if machine["emulated"] else 5)
    if failure:
        remedy = "use bare metal, or a virtual machine with real nested virtualisation"
        return {"usable": False, "reason": f"/dev/kvm runs no guest ({failure}); {remedy}"}
    return {"usable": True}
