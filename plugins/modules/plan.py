"""The documentation of the action `plan`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: plan
short_description: Make a host's plan, and print it
description:
  - Decides what to provision and measure on a host, and why any cell cannot run there.
  - Fails if the host is unsuitable. It does not connect.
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
  pin_sets:
    description: The pin sets, by name. The default is the shipped ones.
    type: dict
  identities:
    description:
      - The C(identity) in each host's survey, by the host's name.
      - The task fails if the inventory has one machine under two names.
    type: dict
    default: {}
  as_rebooted:
    description: Whether to plan for the host as it will be after the reboot that it needs.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Make the host's plan
  testbed.runtimes.plan:
    settings: "{{ input.settings }}"
    survey: "{{ surveyed.survey }}"
  register: planned
"""

RETURN = """
plan:
  description: What to provision and measure on the host.
  returned: success
  type: dict
packages:
  description: What each of the roles C(storage), C(kvm) and C(raspberry_pi) needs installed.
  returned: success
  type: dict
"""
