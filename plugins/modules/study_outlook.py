"""The documentation of the action `study_outlook`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: study_outlook
short_description: Print which statements of a study the hosts can decide
description:
  - Lists the statements that the hosts' plans can decide, what the others need, and the time.
  - Use it with C(run_once). It does not connect.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  suite:
    description: The suite in the settings from M(testbed.runtimes.read_input). It must be a study.
    type: dict
    required: true
  plans:
    description: The hosts' plans, from M(testbed.runtimes.plan).
    type: list
    elements: dict
    required: true
  surveys:
    description: The hosts' surveys, in the order of O(plans).
    type: list
    elements: dict
    required: true
"""

EXAMPLES = """
- name: Say what one host can decide
  testbed.runtimes.study_outlook:
    suite: "{{ input.settings.suite }}"
    plans: "{{ [planned.plan] }}"
    surveys: "{{ [surveyed.survey] }}"
  run_once: true
"""

RETURN = """#"""
