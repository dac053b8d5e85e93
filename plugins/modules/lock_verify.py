"""The documentation of the action `lock_verify`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: lock_verify
short_description: Compare a host with its entry in a lock
description:
  - Fails with a list of the differences, if the host has drifted. It changes nothing.
  - Another kernel is printed, and is not a failure.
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
  survey:
    description: The host's facts from M(testbed.runtimes.survey).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Compare the host with the lock
  testbed.runtimes.lock_verify:
    settings: "{{ input.settings }}"
    survey: "{{ surveyed.survey }}"
"""

RETURN = """
drift:
  description: One line for each difference from the lock.
  returned: when the host was compared
  type: list
  elements: str
"""
