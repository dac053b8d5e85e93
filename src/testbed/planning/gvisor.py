"""What gVisor needs of a host's kernel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.config import releases

from . import reboots

_WIDE = 48
_WIDE_KERNEL = f"a kernel built with CONFIG_ARM64_VA_BITS_{_WIDE}"


def address_obstacle(stack: Mapping[str, Any], survey: Mapping[str, Any]) -> str | None:
    """Raspberry Pi OS gives a Pi 4 addresses of 39 bits, to which only systrap adapts."""
    bits = survey["kernel"].get("address_bits")
    if survey["hardware"]["arch"] != "aarch64" or not bits or bits >= _WIDE:
        return None
    never = f"can never run on this kernel, whose addresses have {bits} bits"
    if stack["flags"].get("platform") in ("ptrace", "kvm"):
        return f"gVisor's ptrace and KVM platforms {never}; they need {_WIDE_KERNEL}"
    if releases.needs_wide_addresses(stack["components"]["runtime"]):
        return (
            f"gVisor before release {releases.GVISOR_NARROW_ADDRESSES} {never}; set "
            f"testbed_pins: upstream, or boot {_WIDE_KERNEL}"
        )
    return None


def cgroup_obstacle(survey: Mapping[str, Any]) -> str | None:
    """runsc requires the memory controller even for a sandbox without a limit."""
    if "memory" in survey["kernel"]["controllers"]:
        return None
    return f"gVisor needs {reboots.missing_controller('memory', survey)}"
