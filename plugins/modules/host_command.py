"""The documentation of the action `host_command`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: host_command
short_description: Make a host's stacks usable by hand
description:
  - Installs the command C(testbed-run), and adds the stacks to its list.
  - Gives each Podman stack a name for C(--runtime), and loads a tiny image into Podman and Docker.
  - Installs C(python3-requests) if a smoke container of Docker is due, and the host lacks it.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  stacks:
    description: The stacks, as in C(stacks) of the host's plan.
    type: list
    elements: dict
    required: true
  unavailable:
    description: Why each component that provisioning could not install is missing, by its name.
    type: dict
    default: {}
  daemons:
    description:
      - The components of the testbed's own daemons that the plan has configured.
      - Their stacks of earlier plans are taken off the list, since the daemons no longer have them.
    type: list
    elements: str
    default: []
  packages:
    description: A bundle's archive of packages on the host, to use instead of apt's sources.
    type: str
"""

EXAMPLES = """
- name: Install testbed-run, and name the runtimes
  testbed.runtimes.host_command:
    stacks: "{{ planned.plan.stacks + [planned.plan.native] }}"
  register: by_hand
"""

RETURN = """
smoke_tests:
  description:
    - The smoke containers to start, each followed by M(testbed.runtimes.smoke_result).
    - A stack has none if its container has passed before, and nothing has changed since.
  returned: success
  type: list
  elements: dict
unavailable:
  description: Why a stack is broken, under the key C(stack:NAME).
  returned: success
  type: dict
"""
