"""Remove all that the testbed added to this host, and nothing else."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.model import RebootResult
from ..module_utils.host.provision.reset import Reset


def act(module: AnsibleModule) -> RebootResult:
    reset = Reset(module.check_mode)
    reset.run()
    for line in reset.kept:
        module.warn(line)
    waiting = ["the old kernel command line"] if reset.needs_reboot else []
    return {**changed(reset.changes), "waiting": waiting}


if __name__ == "__main__":
    serve({}, act)
