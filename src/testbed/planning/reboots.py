"""What a reboot will change on a host."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from testbed.host.provision import boot


def _brings_memory_cgroup(survey: Mapping[str, Any]) -> bool:
    return bool(boot.waiting(survey, "keep"))


def survey_after(survey: Mapping[str, Any], cgroups: str) -> dict[str, Any]:
    """The survey that the host will give once it has booted with the provisioned command line."""
    kernel = dict(survey["kernel"])
    if _brings_memory_cgroup(survey):
        kernel["controllers"] = [*kernel["controllers"], "memory"]
    if cgroups != "keep":
        kernel["cgroups"] = cgroups
    return {**survey, "kernel": kernel}


def missing_controller(controller: str, survey: Mapping[str, Any]) -> str:
    """The cause and the remedy, to follow "X needs"."""
    if controller == "memory" and _brings_memory_cgroup(survey):
        return (
            "the memory cgroup, which waits for a reboot; run site.yml with "
            "testbed_allow_reboot: true, or run it again after a reboot of your own"
        )
    return (
        f"the {controller} cgroup, which is off; boot the host with cgroup_enable={controller} "
        "on its kernel command line"
    )
