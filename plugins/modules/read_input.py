"""The documentation of the action `read_input`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: read_input
short_description: Read and check a host's variables and suite
description:
  - Reads the host's C(testbed_*) variables and the suite that they name. It does not connect.
  - Invalid input does not fail the task. It is returned as RV(problem), so that
    M(testbed.runtimes.validate_inputs) can print it once for all hosts.
notes:
  - Set C(no_log) on the task. The settings include the mirrors' URLs, which may hold passwords.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  variants:
    description: The variants, by name. The default is the shipped ones.
    type: dict
  pin_sets:
    description: The pin sets, by name. The default is the shipped ones.
    type: dict
  bundling:
    description: Whether the playbook writes a bundle.
    type: bool
    default: false
  purpose:
    description:
      - What the settings are for. All variables are checked, whatever the purpose.
      - V(measure) is for the suite, and V(site) for the suite and C(testbed_stacks).
      - V(provision) is for C(testbed_stacks) if that is set, and otherwise for the suite.
      - Each other value is for the public role of that name, and needs no suite.
    type: str
    choices: [measure, site, provision, runtimes, storage, kvm, raspberry_pi]
    default: provision
"""

EXAMPLES = """
- name: Read the host's input
  testbed.runtimes.read_input:
    purpose: provision
  register: input
  no_log: true
"""

RETURN = """
problem:
  description: What is wrong with the input, and where it was set.
  returned: when the input is invalid
  type: str
pull:
  description: What to give to M(testbed.runtimes.image_pull). Read the input again after that.
  returned: when the suite names an image by reference
  type: dict
settings:
  description: The checked variables and suite.
  returned: when the input is valid
  type: dict
inputs:
  description: Digests of the settings, by which a later playbook recognises the same run.
  returned: when the input is valid
  type: dict
paths:
  description: The declared folders, for M(testbed.runtimes.survey).
  returned: when the input is valid
  type: dict
devices:
  description: The declared disks, for M(testbed.runtimes.survey).
  returned: when the input is valid
  type: dict
nodes:
  description: The device files that the stacks need, for M(testbed.runtimes.survey).
  returned: when the input is valid
  type: list
  elements: str
"""
