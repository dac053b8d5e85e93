"""Classifying a sandbox's processes: its shim, the runtime's own, and the workload."""

from __future__ import annotations

import re

from ..linux.procfs import Process
from ..runtimes import FAMILIES
from .base import Sandbox

# Each kind, with a regular expression for the first word of the command line.
_PROGRAMS = (
    ("shim", r"(conmon|containerd-shim[^/]*|shim)$"),
    *(kind for family in FAMILIES for kind in family.process_kinds.items()),
)


def of(sandbox: Sandbox) -> dict[Process, str]:
    """The kind of each of the sandbox's processes.

    `workload` is all the rest: its own processes, or the stubs that hold their memory.
    """
    found = dict.fromkeys(sandbox.supervisors(), "shim")
    for entry in sandbox.processes():
        program = entry.args[0] if entry.args else ""
        roles = (role for role, pattern in _PROGRAMS if re.search(pattern, program))
        found[entry] = next(roles, "workload")
    return found
