"""Ubuntu 18.04's Python is too old for Ansible, so a shell has to see to a newer one."""

from __future__ import annotations

from collections.abc import Callable

from testbed.host.errors import Refusal

# Ansible finds it by this name, before python3.
_LACKS = (
    "grep -qx 'VERSION_ID=\"18.04\"' /etc/os-release && ! command -v python3.8 && echo @lacks; :"
)
_INSTALL = (
    "export DEBIAN_FRONTEND=noninteractive; apt-get -q update && "
    "apt-get -qy --no-install-recommends --no-remove install python3.8"
)
# From a command, and whether it needs root, to its exit status and output.
Shell = Callable[[str, bool], tuple[int, str]]


def ensure(shell: Shell, may_install: bool) -> bool:
    """Whether it had to be installed."""
    if "@lacks" not in shell(_LACKS, False)[1]:
        return False
    if not may_install:
        raise Refusal(
            "Ubuntu 18.04's Python is too old for Ansible; playbooks/provision.yml and site.yml "
            "install python3.8 beside it, unless they run with --check"
        )
    status, output = shell(_INSTALL, True)
    if status:
        raise Refusal(f"cannot install python3.8 ({output.strip()[-500:]}); enable `universe`")
    return True
