"""The documentation of the action `run_find`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: run_find
short_description: Find an earlier run of the same command to pick up
description:
  - Looks for a run with the same settings that is still running, or whose results were not fetched.
  - Use it with C(run_once). It does not connect.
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
  hosts:
    description: The names of the hosts.
    type: list
    elements: str
    required: true
  runs:
    description: The C(runs) of each host's survey, in the order of O(hosts).
    type: list
    elements: dict
    required: true
  inputs:
    description:
      - Each host's C(inputs) from M(testbed.runtimes.read_input), in the order of O(hosts).
    type: list
    elements: dict
    required: true
"""

EXAMPLES = """
- name: Look for a run to pick up on one host
  testbed.runtimes.run_find:
    settings: "{{ input.settings }}"
    hosts: "{{ [inventory_hostname] }}"
    runs: "{{ [surveyed.survey.runs] }}"
    inputs: "{{ [input.inputs] }}"
  run_once: true
"""

RETURN = """
run:
  description: The run's name, or null if there is none.
  returned: success
  type: str
"""
