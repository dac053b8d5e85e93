"""The documentation of the action `run_start`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: run_start
short_description: Start the runner on a host
description:
  - Sends the runner and its plan to the host, and starts it detached, so that the run survives a
    lost connection.
  - The run becomes the latest one on the control node, unless the host refuses it.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: none
    details: The task is skipped under C(--check).
options:
  folder:
    description: The run's folder on the control node.
    type: str
    required: true
  plan:
    description: The host's plan from M(testbed.runtimes.plan).
    type: dict
    required: true
  unavailable:
    description:
      - Why each component or image is unavailable, by its name. The stacks that need one are not
        measured.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Start the runner
  testbed.runtimes.run_start:
    folder: "{{ created.folder }}"
    plan: "{{ planned.plan }}"
    unavailable: {}
  become: true
  register: started
"""

RETURN = """
refused:
  description: True only if it is certain that the runner did not start.
  returned: unless the host is unreachable
  type: bool
"""
