"""The documentation of the action `lock_report`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: lock_report
short_description: List what the hosts can no longer get of a lock
description:
  - Lists the obstacles of all hosts in one message, with a remedy for each kind.
  - It does not connect.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  obstacles:
    description: The obstacles from M(testbed.runtimes.lock_check), by the host's name.
    type: dict
    required: true
  exact:
    description: Whether an obstacle fails the task. Otherwise the list is a warning.
    type: bool
    default: true
"""

EXAMPLES = """
- name: Stop unless everything can be had
  testbed.runtimes.lock_report:
    obstacles:
      server: "{{ hostvars.server.checked.obstacles }}"
  run_once: true
"""

RETURN = """#"""
