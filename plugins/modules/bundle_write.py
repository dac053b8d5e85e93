"""The documentation of the action `bundle_write`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: bundle_write
short_description: Write a bundle for hosts without internet access
description:
  - Writes the cached downloads and images and the hosts' packages into the one file that
    C(new_bundle) in the settings names.
  - It fails if any host has dropped out, since the bundle would be incomplete.
  - Use it with C(run_once). It does not connect.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: none
    details: The task is skipped under C(--check).
options:
  settings:
    description: The settings from M(testbed.runtimes.read_input).
    type: dict
    required: true
  plans:
    description: The plans of the hosts that have not failed.
    type: list
    elements: dict
    required: true
  archives:
    description:
      - The paths on the control node of the archives from M(testbed.runtimes.packages_pack), in the
        order of O(plans).
    type: list
    elements: str
    required: true
  hosts:
    description: All hosts of the run, from M(testbed.runtimes.validate_inputs).
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Write the bundle for one host
  testbed.runtimes.bundle_write:
    settings: "{{ input.settings }}"
    plans: "{{ [planned.plan] }}"
    archives: "{{ [fetched.dest] }}"
    hosts: "{{ [inventory_hostname] }}"
  run_once: true
"""

RETURN = ""
