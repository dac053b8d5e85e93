"""The documentation of the action `host_room`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: host_room
short_description: Check that the downloads fit on the host
description:
  - Prints the size of the downloads that the host still needs, and fails if it has too little disk
    space for them.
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
  folders:
    description: The C(folders) of the host's survey. If it is empty, the disk space is not checked.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Check the host's disk space
  testbed.runtimes.host_room:
    settings: "{{ input.settings }}"
    plan: "{{ planned.plan }}"
    folders: "{{ surveyed.survey.folders }}"
  become: true
  register: room
"""

RETURN = """
missing:
  description: The downloads that the cache or the host lacks, for M(testbed.runtimes.cache_room).
  returned: success
  type: list
  elements: dict
"""
