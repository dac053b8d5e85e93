#!/usr/bin/python
"""Report which of the given paths exist, for the disk space check of the `host_room` action."""

from __future__ import annotations

DOCUMENTATION = """
module: existing_paths
short_description: Report which of some paths exist on the host
description:
  - The part of M(testbed.runtimes.host_room) that runs on the host. It changes nothing.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  paths:
    description: The paths to look for.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Look for two programs
  testbed.runtimes.existing_paths:
    paths: [/usr/bin/crun, /usr/bin/runsc]
  register: found
"""

RETURN = """
existing:
  description: Those of O(paths) that exist.
  returned: success
  type: list
  elements: str
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import HostRoomResult


def act(module: AnsibleModule) -> HostRoomResult:
    return {"existing": [path for path in module.params["paths"] if Path(path).exists()]}


if __name__ == "__main__":
    serve({"paths": {"type": "list", "elements": "str"}}, act)
