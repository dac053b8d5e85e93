"""The documentation of the action `run_report`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: run_report
short_description: Write a run's summary and report
description:
  - Derives the summary and the report from the fetched results, and prints the table of results.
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
  earlier:
    description:
      - The run that this one reproduces, as in C(reproduce) of the settings. The two are compared.
    type: dict
  must_be_whole:
    description: Whether the task fails if the run or a step of provisioning did.
    type: bool
    required: true
  strict:
    description: Whether a broken stack also makes the run count as failed.
    type: bool
    required: true
  failed_steps:
    description: The errors of the provisioning steps that failed.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Write the report
  testbed.runtimes.run_report:
    folder: "{{ followed.folder }}"
    must_be_whole: true
    strict: false
    failed_steps: []
  run_once: true
"""

RETURN = """
complete:
  description: Whether the run has nothing left to resume.
  returned: when the report was written
  type: bool
mark:
  description: The file to create on each host, to mark the run as complete.
  returned: when the report was written
  type: str
testbed_closing:
  description: The text that the callback C(testbed.runtimes.concise) prints after the recap.
  returned: with that callback, which removes it from the result
  type: str
"""
