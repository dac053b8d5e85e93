"""The documentation of the action `run_fetch`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: run_fetch
short_description: Fetch a host's results into the run's folder
description:
  - Fetches the results as one archive, and unpacks it on the control node. The host keeps its copy.
  - If the runner was killed, it first cleans up and closes the run.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: none
    details: The task is skipped under C(--check).
options:
  run:
    description: The run's name.
    type: str
    required: true
  dest:
    description: The folder on the control node for this host's results.
    type: str
    required: true
"""

EXAMPLES = """
- name: Fetch the results
  testbed.runtimes.run_fetch:
    run: "{{ followed.run }}"
    dest: "{{ followed.folder }}/hosts/{{ inventory_hostname }}"
  become: true
  register: fetched
"""

RETURN = """
receipt:
  description: The file to create on the host, to mark the results as fetched.
  returned: success
  type: str
"""
