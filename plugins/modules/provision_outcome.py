"""The documentation of the action `provision_outcome`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: provision_outcome
short_description: Print the stacks that provisioning has left broken
description:
  - Prints each broken stack of a host with its reason, and fails if a step of provisioning failed.
    It does not connect.
  - With a plan that has no suite, any broken stack fails the task, whatever O(strict) says.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  plan:
    description: The host's plan from M(testbed.runtimes.plan).
    type: dict
    required: true
  unavailable:
    description: Why each component or image is unavailable, by its name.
    type: dict
    required: true
  failed_steps:
    description: The errors of the provisioning steps that failed.
    type: list
    elements: str
    required: true
  strict:
    description: Whether to fail also if anything that the plan needs is unavailable.
    type: bool
    required: true
"""

EXAMPLES = """
- name: Report what provisioning could not do
  testbed.runtimes.provision_outcome:
    plan: "{{ planned.plan }}"
    unavailable: "{{ installed.unavailable }}"
    failed_steps: "{{ installed.failed_steps }}"
    strict: false
"""

RETURN = ""
