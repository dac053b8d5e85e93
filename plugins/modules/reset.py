#!/usr/bin/python
"""Remove all that the testbed added to this host, and nothing else."""

from __future__ import annotations

DOCUMENTATION = """
module: reset
short_description: Remove all that the testbed added to the host
description:
  - Removes the testbed's own folders and services, and undoes each change that the host's ledger
    lists. It warns about anything that it has to keep.
  - With C(--diff), it lists the changes. It does not reboot.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
"""

EXAMPLES = """
- name: Reset the host
  testbed.runtimes.reset:
  become: true
"""

RETURN = """
waiting:
  description: What takes effect only after a reboot, in words.
  returned: success
  type: list
  elements: str
"""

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
