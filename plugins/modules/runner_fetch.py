#!/usr/bin/python
"""Close a run if its runner could not, and return its results as one archive."""

from __future__ import annotations

DOCUMENTATION = """
module: runner_fetch
short_description: Return a run's results as one archive
description:
  - The part of M(testbed.runtimes.run_fetch) that runs on the host.
  - If the runner was killed, it first cleans up and closes the run.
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
- name: Pack the results
  testbed.runtimes.runner_fetch:
    run: "{{ created.run }}"
  become: true
  register: packed
"""

RETURN = """
archive:
  description: The results as a C(.tar.gz) file, in base64.
  returned: success, except in check mode
  type: str
log_lines:
  description: The messages from closing a run whose runner was killed.
  returned: success, except in check mode
  type: list
  elements: str
"""

import base64

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import RunFetchResult
from ..module_utils.host.runner import recovery
from ..module_utils.host.state import runs


def act(module: AnsibleModule) -> RunFetchResult:
    run = module.params["run"]
    if module.check_mode:
        return {"changed": True}
    return {
        "changed": True,
        "log_lines": recovery.settle_if_ended(run),
        "archive": base64.b64encode(runs.pack(run)).decode(),
    }


if __name__ == "__main__":
    serve({"run": {"type": "str"}}, act)
