"""What rules out a whole host."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.config import pins
from testbed.host.common.errors import Refusal

from . import filesystems

# 64-bit Raspberry Pi OS calls itself Debian.
_SYSTEMS = {"debian": ("11", "13"), "ubuntu": ("20.04", "24.04")}


def check_system(system: Mapping[str, Any]) -> None:
    """It needs only the `id`, `version` and `name` of /etc/os-release."""
    oldest, newest = _SYSTEMS.get(system["id"], (None, None))
    if not (oldest and newest and oldest <= (system["version"] or "") <= newest):
        raise Refusal(
            f"{system['name']} is not supported; use Debian 11 to 13, Ubuntu 20.04 to 24.04, "
            "or 64-bit Raspberry Pi OS"
        )


def check(survey: Mapping[str, Any], cgroups: str) -> None:
    system, machine = survey["system"], survey["hardware"]["arch"]
    check_system(system)
    if pins.MACHINES.get(system["package_arch"]) != machine:
        raise Refusal(
            f"the kernel is {machine} and the packages are {system['package_arch']}; install a "
            "64-bit system for x86_64 or aarch64: KVM and the runtimes need a 64-bit kernel"
        )
    if system["wsl"] == 1:
        raise Refusal("WSL1 has no Linux kernel; convert it with `wsl --set-version NAME 2`")
    if system["shares_kernel"] and cgroups not in ("keep", survey["kernel"]["cgroups"]):
        raise Refusal("testbed_cgroups: a container has the cgroups of its host; change them there")
    if survey["busy"]:
        raise Refusal(survey["busy"])
    # Images are built and unpacked in the one, and the runtimes are in the other.
    for name in ("state", "prefix"):
        reason = filesystems.flag_obstacle(survey, name, "noexec", "the testbed runs programs")
        if reason:
            raise Refusal(reason)


def check_single_name(host: str, identities: Mapping[str, str]) -> None:
    """`identities` are those of the surveys, by the inventory's names."""
    names = [name for name, identity in identities.items() if identity == identities.get(host)]
    if len(names) > 1:
        raise Refusal(
            f"{' and '.join(names)} are the same machine, which can take one measurement at a "
            "time; correct their ansible_host, or choose one of them with --limit"
        )
