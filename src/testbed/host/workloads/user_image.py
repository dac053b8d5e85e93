"""The parameters of a shipped workload that runs the program of a user's image."""

from __future__ import annotations

import copy

from .base import Param, Workload, one_of
from .host_syscalls import HostSyscalls


def with_image(workload: Workload, label: str) -> Workload:
    """Return a copy of a workload that has the parameter `image`, with `label` as its default.

    That parameter only names the case, so that it differs from the one in the standard image.
    """
    params = dict(workload.params)
    if workload.name == HostSyscalls.name:
        params = {"under": Param(one_of("command"), "command"), "time": params["time"]}
    found = copy.copy(workload)
    found.params = {**params, "image": Param(str, label)}
    return found
