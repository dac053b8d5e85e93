#!/usr/bin/python
"""Install `testbed-run`, the runtimes' names and the tiny image."""

from __future__ import annotations

DOCUMENTATION = """
module: host_command_install
short_description: The part of host_command that runs on the host
description:
  - Use M(testbed.runtimes.host_command), which builds O(program) and then runs this module.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  stacks:
    description: The stacks, as in C(stacks) of the host's plan.
    type: list
    elements: dict
    required: true
  unavailable:
    description: Why each component that provisioning could not install is missing, by its name.
    type: dict
    default: {}
  daemons:
    description:
      - The components of the testbed's own daemons that the plan has configured.
      - Their stacks of earlier plans are taken off the list, since the daemons no longer have them.
    type: list
    elements: str
    default: []
  packages:
    description: A bundle's archive of packages on the host, to use instead of apt's sources.
    type: str
  program:
    description: The zip file of C(testbed-run), in base64.
    type: str
    required: true
"""

EXAMPLES = """
- name: Run this module through its action
  testbed.runtimes.host_command:
    stacks: "{{ planned.plan.stacks + [planned.plan.native] }}"
"""

RETURN = """
smoke_tests:
  description:
    - The smoke containers to start, each followed by M(testbed.runtimes.smoke_result).
    - A stack has none if its container has passed before, and nothing has changed since.
  returned: success
  type: list
  elements: dict
unavailable:
  description: Why a stack is broken, under the key C(stack:NAME).
  returned: success
  type: dict
"""

import base64

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.by_hand.install import Installer
from ..module_utils.host.model.by_hand import HostCommandResult


def act(module: AnsibleModule) -> HostCommandResult:
    installer = Installer(module.params["packages"], module.check_mode)
    program = base64.b64decode(module.params["program"])
    given = module.params
    installer.ensure(given["stacks"], given["unavailable"], given["daemons"], program)
    for warning in (*installer.warnings, *installer.outcome.unavailable.values()):
        module.warn(warning)
    return {
        **changed(installer.outcome.changes),
        "unavailable": installer.outcome.unavailable,
        "smoke_tests": installer.smoke_tests,
    }


if __name__ == "__main__":
    serve(
        {
            "stacks": {"type": "list", "elements": "dict"},
            "unavailable": {"type": "dict", "default": {}},
            "daemons": {"type": "list", "elements": "str", "default": []},
            "packages": {"type": "str", "required": False},
            "program": {"type": "str"},
        },
        act,
    )
