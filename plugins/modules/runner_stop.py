#!/usr/bin/python
"""Stop a run, and wait until its runner has cleaned up."""

from __future__ import annotations

DOCUMENTATION = """
module: runner_stop
short_description: Stop a runner, and wait until it has cleaned up
description:
  - The part of M(testbed.runtimes.run_stop) that runs on the host.
  - It reports no change if the run is not running.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  run:
    description: The run's name.
    type: str
    required: true
"""

EXAMPLES = """
- name: Stop the runner
  testbed.runtimes.runner_stop:
    run: "{{ created.run }}"
  become: true
"""

RETURN = ""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import ChangeResult
from ..module_utils.host.state import runs


def act(module: AnsibleModule) -> ChangeResult:
    return {"changed": runs.stop(module.params["run"], module.check_mode)}


if __name__ == "__main__":
    serve({"run": {"type": "str"}}, act)
