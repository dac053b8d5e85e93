#!/usr/bin/python
"""Remove a smoke container, and record whether it passed."""

from __future__ import annotations

DOCUMENTATION = """
module: smoke_result
short_description: Remove a smoke container, and record whether it passed
description:
  - Removes the container even if it hangs, and records the outcome for C(testbed-run --list).
  - A failed container does not fail the task. Its stack is returned in RV(unavailable), unless the
    cause is a known limit of the host.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: partial
    details: It is skipped, since no smoke container is started in check mode.
options:
  test:
    description: An entry of C(smoke_tests) from M(testbed.runtimes.host_command).
    type: dict
    required: true
  output:
    description: What the container printed.
    type: str
    default: ""
  error:
    description: Why it failed. Empty if it succeeded.
    type: str
    default: ""
"""

EXAMPLES = """
- name: Record the smoke container's outcome
  testbed.runtimes.smoke_result:
    test: "{{ by_hand.smoke_tests | first }}"
    output: "{{ container.stdout }}"
"""

RETURN = """
settled:
  description: The stack's name. Empty if the container failed, and another attempt has to follow.
  returned: success
  type: list
  elements: str
unavailable:
  description: Why the stack is broken, under the key C(stack:NAME).
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.by_hand import smoke
from ..module_utils.host.model.by_hand import SmokeResult


def act(module: AnsibleModule) -> SmokeResult:
    if module.check_mode:
        module.exit_json(skipped=True, msg="no smoke container is started in check mode")
    return smoke.judge(module.params["test"], module.params["output"], module.params["error"])


if __name__ == "__main__":
    serve(
        {
            "test": {"type": "dict"},
            "output": {"type": "str", "default": ""},
            "error": {"type": "str", "default": ""},
        },
        act,
    )
