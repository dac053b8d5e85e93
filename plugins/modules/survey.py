#!/usr/bin/python
"""Gather the facts that planning needs: system, hardware, storage folders and disks."""

from __future__ import annotations

DOCUMENTATION = """
module: survey
short_description: Gather the facts that planning needs
description:
  - Reads the host's system, hardware, storage folders and disks.
  - While a run or another playbook holds the host's lock, it gathers only what disturbs no
    measurement.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  paths:
    description: The declared folders, by storage name.
    type: dict
    required: true
  devices:
    description: The declared disks, by storage name.
    type: dict
    required: true
  nodes:
    description: The device files that the stacks need, such as C(/dev/kvm).
    type: list
    elements: str
    required: true
  cgroups:
    description:
      - The cgroup mode to boot with. If it is given, the survey's C(boot_obstacle) says why the
        kernel command line cannot be set, or is null.
    type: str
    choices: [keep, v1, v2]
"""

EXAMPLES = """
- name: Survey the host
  testbed.runtimes.survey:
    paths: {}
    devices: {}
    nodes: [/dev/kvm]
  become: true
  register: surveyed
"""

RETURN = """
survey:
  description:
    - The facts, for M(testbed.runtimes.plan). Its key C(busy) is null unless the host's lock is
      held.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import SurveyResult
from ..module_utils.host.survey import survey


def act(module: AnsibleModule) -> SurveyResult:
    params = module.params
    return {
        "survey": survey(params["paths"], params["devices"], params["nodes"], params["cgroups"])
    }


if __name__ == "__main__":
    serve(
        {
            "paths": {"type": "dict"},
            "devices": {"type": "dict"},
            "nodes": {"type": "list", "elements": "str"},
            "cgroups": {"type": "str", "choices": ["keep", "v1", "v2"], "required": False},
        },
        act,
    )
