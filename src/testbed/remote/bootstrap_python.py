"""Checks a host's distribution through a shell, since its Python may be too old for Ansible."""

from __future__ import annotations

import re
from collections.abc import Callable

from testbed.planning.host_requirements import check_system

# From a command, and whether it needs root, to its exit status and output.
Shell = Callable[[str, bool], tuple[int, str]]


def ensure(shell: Shell, may_install: bool = False) -> bool:
    """Raise a Refusal for a system that is not supported.

    Every supported system has a Python for Ansible. So nothing is installed, whatever
    `may_install` says, and the result, which says whether something was, is always False.
    """
    output = shell("cat /etc/os-release", False)[1]
    release = dict(re.findall(r'^(\w+)="?([^"\r\n]*)', output, re.M))
    # Without that file, the survey says what is wrong with the host.
    if "ID" in release:
        name = release.get("PRETTY_NAME", release["ID"])
        check_system({"id": release["ID"], "version": release.get("VERSION_ID"), "name": name})
    return False
