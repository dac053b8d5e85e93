"""Predicts what a reboot with the provisioned kernel command line will change on a host."""

from __future__ import annotations

from testbed.host.model import CgroupSetting, Survey
from testbed.host.provision import boot


def _brings_memory_cgroup(survey: Survey) -> bool:
    return bool(boot.waiting(survey, "keep"))


def survey_after(survey: Survey, cgroups: CgroupSetting) -> Survey:
    """The survey that the host will give once it has booted with the provisioned command line."""
    kernel = survey["kernel"].copy()
    if _brings_memory_cgroup(survey):
        kernel["controllers"] = [*kernel["controllers"], "memory"]
    if cgroups != "keep":
        kernel["cgroups"] = cgroups
    return {**survey, "kernel": kernel}


def missing_controller(controller: str, survey: Survey) -> str:
    """Explain why a cgroup controller is off and how to enable it, to follow "X needs"."""
    if controller == "memory" and _brings_memory_cgroup(survey):
        return (
            "the memory cgroup, which waits for a reboot; run site.yml or the role raspberry_pi "
            "with testbed_allow_reboot: true, or run it again after a reboot of your own"
        )
    return (
        f"the {controller} cgroup, which is off; boot the host with cgroup_enable={controller} "
        "on its kernel command line"
    )
