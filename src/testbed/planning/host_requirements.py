"""Checks the requirements that a host must meet before anything is planned for it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict

from testbed.config import pins
from testbed.host.common.errors import Refusal
from testbed.host.model import Arch, CgroupSetting, Purpose, Survey, System

from . import filesystems

_ARCHITECTURES: tuple[Arch, ...] = ("amd64", "arm64")
# 64-bit Raspberry Pi OS calls itself Debian.
_SYSTEMS = {"debian": ("11", "13"), "ubuntu": ("20.04", "24.04")}


class OsRelease(TypedDict):
    """ID, VERSION_ID and PRETTY_NAME of a host's /etc/os-release."""

    id: str | None
    version: str | None
    name: str | None


def check_system(system: OsRelease) -> None:
    """Raise a Refusal unless the distribution and its release are supported."""
    oldest, newest = _SYSTEMS.get(system["id"] or "", (None, None))
    if not (oldest and newest and oldest <= (system["version"] or "") <= newest):
        raise Refusal(
            f"{system['name']} is not supported; use Debian 11 to 13, Ubuntu 20.04 to 24.04, "
            "or 64-bit Raspberry Pi OS"
        )


def check(survey: Survey, cgroups: CgroupSetting) -> None:
    """Raise a Refusal if the host is unsupported, is busy, or cannot run the testbed's programs."""
    system, machine = survey["system"], survey["hardware"]["arch"]
    check_system(system)
    if pins.MACHINES.get(system["package_arch"] or "") != machine:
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
    # Images are built and unpacked in `state`, and the runtimes are installed in `prefix`.
    for name in ("state", "prefix"):
        reason = filesystems.mount_flag_problem(survey, name, "noexec", "the testbed runs programs")
        if reason:
            raise Refusal(reason)


def check_boot(survey: Survey, purpose: Purpose) -> None:
    """Raise a Refusal if the kernel command line is to be set, and cannot be."""
    is_pi_role = purpose == "raspberry_pi" and survey["hardware"]["raspberry_pi"]
    obstacle = survey.get("boot_obstacle")
    if obstacle and (purpose in ("site", "provision") or is_pi_role):
        raise Refusal(obstacle)


def check_single_name(host: str, identities: Mapping[str, str]) -> None:
    """Raise a Refusal if another name in the inventory is the same machine as `host`.

    `identities` has each survey's `identity`, by inventory name.
    """
    names = [name for name, identity in identities.items() if identity == identities.get(host)]
    if len(names) > 1:
        raise Refusal(
            f"{' and '.join(names)} are the same machine, which can take one measurement at a "
            "time; correct their ansible_host, or choose one of them with --limit"
        )


def architecture(system: System) -> Arch:
    """The package architecture of a host that has passed `check`."""
    arch = system["package_arch"]
    if arch not in _ARCHITECTURES:
        raise Refusal(f"the package architecture {arch} is not supported")
    return arch
