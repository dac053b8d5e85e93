"""The documentation of the action `run_discard`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: run_discard
short_description: Remove a new run that every host refused
description:
  - Removes the run's folder only if it is certain that no host has started the runner.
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
  folder:
    description: The run's folder on the control node.
    type: str
    required: true
  started:
    description:
      - The result of M(testbed.runtimes.run_start) for each host, or an empty dictionary for a host
        that has none.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = """
- name: Remove the run if its only host refused it
  testbed.runtimes.run_discard:
    folder: "{{ created.folder }}"
    started: "{{ [started] }}"
  run_once: true
"""

RETURN = ""
