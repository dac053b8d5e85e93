#!/usr/bin/python
"""Check that the host can still get the package revisions of a lock."""

from __future__ import annotations

DOCUMENTATION = """
module: locked_packages
short_description: Check that the package revisions of a lock can be had
description:
  - Downloads each locked package that the host lacks into a temporary folder, and checks the digest
    of its program. It uses a temporary copy of apt's package lists, and installs nothing.
  - M(testbed.runtimes.lock_check) runs it.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  components:
    description: The components, as in C(setup.components) of the host's plan.
    type: list
    elements: dict
    required: true
  bundled:
    description: NAME=VERSION of each package in a bundle, which then replaces the host's sources.
    type: list
    elements: str
"""

EXAMPLES = """
- name: Check the locked packages
  testbed.runtimes.locked_packages:
    components: "{{ planned.plan.setup.components }}"
  register: checked
"""

RETURN = """
obstacles:
  description: What cannot be had, each with a C(kind) and a C(text).
  returned: success
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import HostObstacles
from ..module_utils.host.provision import obtainable


def act(module: AnsibleModule) -> HostObstacles:
    params = module.params
    return {"obstacles": obtainable.obstacles(params["components"], params["bundled"])}


if __name__ == "__main__":
    serve(
        {
            "components": {"type": "list", "elements": "dict"},
            "bundled": {"type": "list", "elements": "str", "required": False},
        },
        act,
    )
