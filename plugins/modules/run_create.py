"""The documentation of the action `run_create`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: run_create
short_description: Create a run's folder on the control node
description:
  - Creates the folder of a new run, or opens that of the run which the settings say to resume.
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
  hosts:
    description: All hosts of the run, from M(testbed.runtimes.validate_inputs).
    type: list
    elements: str
    required: true
  unavailable:
    description: What is unavailable on each host and why, in the order of O(plans).
    type: list
    elements: dict
    required: true
"""

EXAMPLES = """
- name: Create a run for one host
  testbed.runtimes.run_create:
    settings: "{{ input.settings }}"
    plans: "{{ [planned.plan] }}"
    hosts: "{{ [inventory_hostname] }}"
    unavailable: [{}]
  run_once: true
  register: created
"""

RETURN = """
folder:
  description: The run's folder.
  returned: success
  type: str
run:
  description: The run's name.
  returned: success
  type: str
hosts:
  description: The hosts on which the runner is to start.
  returned: success
  type: list
  elements: str
"""
