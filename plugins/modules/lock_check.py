"""The documentation of the action `lock_check`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: lock_check
short_description: Find what a host can no longer get of a lock
description:
  - Checks the package revisions, downloads, images and stacks of the host's entry in the lock.
  - It fetches the downloads into the control node's cache, and changes nothing on the host.
  - M(testbed.runtimes.lock_report) reports what it finds.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  settings:
    description: The settings from M(testbed.runtimes.read_input).
    type: dict
    required: true
  plan:
    description: The host's plan from M(testbed.runtimes.plan).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Look for what can no longer be had
  testbed.runtimes.lock_check:
    settings: "{{ input.settings }}"
    plan: "{{ planned.plan }}"
  register: checked
"""

RETURN = """
obstacles:
  description: What cannot be had, each with a C(kind) and a C(text).
  returned: success
  type: list
  elements: dict
"""
