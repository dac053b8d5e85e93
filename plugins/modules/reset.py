"""Remove all that the testbed added to this host, and nothing else."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.provision.reset import Reset


def act(module: AnsibleModule) -> dict[str, Any]:
    reset = Reset(module.check_mode)
    reset.run()
    for line in reset.kept:
        module.warn(line)
    waiting = ["the old kernel command line"] * reset.needs_reboot
    return {**changed(reset.changes), "waiting": waiting}


if __name__ == "__main__":
    serve({}, act)
