"""What each process of a running sandbox is there for."""

from __future__ import annotations

import re

from ..linux.procfs import Process
from .base import Sandbox

# By the first word of the command line.
_PROGRAMS = (
    # gVisor's shim keeps a `runsc wait` running for each container.
    ("shim", r"(conmon|containerd-shim[^/]*|shim|runsc)$"),
    ("sentry", r"runsc-sandbox$"),
    ("gofer", r"runsc-gofer$"),
    ("vmm", r"(qemu[^/]*|cloud-hypervisor|firecracker[^/]*)$"),
    ("virtiofsd", r"virtiofsd$"),
)


def of(sandbox: Sandbox) -> dict[Process, str]:
    """`workload` is the sandbox's own processes; under gVisor, the stubs that hold their memory."""
    found = dict.fromkeys(sandbox.supervisors(), "shim")
    for entry in sandbox.processes():
        program = entry.args[0] if entry.args else ""
        roles = (role for role, pattern in _PROGRAMS if re.search(pattern, program))
        found[entry] = next(roles, "workload")
    return found
