#!/usr/bin/python
"""Start or resume a run as a detached process, unless it has nothing left to measure."""

from __future__ import annotations

DOCUMENTATION = """
module: runner_start
short_description: Start the runner as a detached process
description:
  - The part of M(testbed.runtimes.run_start) that runs on the host.
  - It starts or resumes a run, and reports no change if nothing is left to measure.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  plan:
    description: The plan to carry out, with the run's name in C(run).
    type: dict
    required: true
  runner:
    description: The runner's zip file, in base64.
    type: str
    required: true
  secrets:
    description: The values of the secrets that the plan's cases use, by name.
    type: dict
    default: {}
"""

EXAMPLES = """
- name: Start the runner
  testbed.runtimes.runner_start:
    plan: "{{ shipped_plan }}"
    runner: "{{ runner_zip_in_base64 }}"
  become: true
"""

RETURN = ""

import base64

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.common import paths
from ..module_utils.host.model import ChangeResult
from ..module_utils.host.runner import resuming
from ..module_utils.host.state import runs


def act(module: AnsibleModule) -> ChangeResult:
    plan = module.params["plan"]
    if not resuming.is_needed(plan, runs.journal(paths.RUNS / plan["run"])):
        return {"changed": False}
    if not module.check_mode:
        runs.start(plan, base64.b64decode(module.params["runner"]), module.params["secrets"])
    return {"changed": True}


if __name__ == "__main__":
    serve(
        {
            "plan": {"type": "dict"},
            "runner": {"type": "str"},
            "secrets": {"type": "dict", "default": {}, "no_log": True},
        },
        act,
    )
