#!/usr/bin/python
"""Check that the testbed's own daemons have restarted."""

from __future__ import annotations

DOCUMENTATION = """
module: daemons_started
short_description: Check that the testbed's own daemons have restarted
description:
  - Checks that each service has started since a given time, and runs the right program.
  - A service that has not is no failure. The module warns with the line of its log that names the
    cause, and returns its engine as unavailable, so that only that engine's stacks are lost.
  - It changes nothing, but fails if a run has taken the host's lock.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  services:
    description: The services that were restarted, as M(testbed.runtimes.daemons) returns them.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The service's name.
        type: str
        required: true
      component:
        description: The engine that it belongs to.
        type: str
        required: true
      program:
        description: The executable that it has to run.
        type: str
        required: true
      stale:
        description: Whether it needed the restart in any case. It is not used here.
        type: bool
  clock:
    description: The host's monotonic clock before the restarts, in seconds.
    type: float
    required: true
"""

EXAMPLES = """
- name: Check that the daemons have started
  testbed.runtimes.daemons_started:
    services: "{{ prepared.services }}"
    clock: "{{ prepared.clock }}"
"""

RETURN = """
unavailable:
  description: Why each engine is unusable whose daemon has not started, by component.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.argument import Argument
from ..module_utils.host.engines import daemons
from ..module_utils.host.model import ProvisionResult

SERVICE: dict[str, Argument] = {
    "name": {"type": "str", "required": True},
    "component": {"type": "str", "required": True},
    "program": {"type": "str", "required": True},
    "stale": {"type": "bool"},
}


def act(module: AnsibleModule) -> ProvisionResult:
    unavailable = daemons.start_failures(module.params["services"], module.params["clock"])
    for reason in unavailable.values():
        module.warn(reason)
    return {"changed": False, "unavailable": unavailable}


if __name__ == "__main__":
    serve(
        {
            "services": {"type": "list", "elements": "dict", "options": SERVICE},
            "clock": {"type": "float"},
        },
        act,
    )
