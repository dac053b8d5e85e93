"""The documentation of the action `validate_inputs`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: validate_inputs
short_description: Stop if the input of any host is invalid
description:
  - Fails if a host's input is invalid, or if the hosts differ in a setting of the whole run.
  - Use it with C(run_once), so that each problem is printed once and stops all hosts.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  checked:
    description: The result of M(testbed.runtimes.read_input) for each host, by the host's name.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Validate the input of all hosts
  testbed.runtimes.validate_inputs:
    checked: "{{ dict(ansible_play_hosts | zip(inputs)) }}"
  vars:
    inputs: "{{ ansible_play_hosts | map('extract', hostvars, 'input') }}"
  run_once: true
"""

RETURN = """
hosts:
  description: All hosts of the run. Unlike Ansible's own list, it keeps those that fail later.
  returned: success
  type: list
  elements: str
"""
