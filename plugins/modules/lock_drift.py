#!/usr/bin/python
"""List the differences between the host and its entry in a lock."""

from __future__ import annotations

DOCUMENTATION = """
module: lock_drift
short_description: List a host's differences from a lock
description:
  - Compares the host's packages, programs, images and Docker runtimes with a lock. It changes
    nothing, and does not fail on a difference.
  - M(testbed.runtimes.lock_verify) runs it.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  lock:
    description: The host's entry in the lock, as in C(lock) of the host's plan.
    type: dict
    required: true
"""

EXAMPLES = """
- name: List the drift
  testbed.runtimes.lock_drift:
    lock: "{{ planned.plan.lock }}"
  register: compared
"""

RETURN = """
drift:
  description: One line for each difference from the lock.
  returned: when the host was compared
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import DriftResult
from ..module_utils.host.provision import lock_drift


def act(module: AnsibleModule) -> DriftResult:
    return {"drift": lock_drift.of_host(module.params["lock"])}


if __name__ == "__main__":
    serve({"lock": {"type": "dict"}}, act)
