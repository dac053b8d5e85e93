"""The documentation of the action `run_follow`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: run_follow
short_description: Print a host's progress until its runner ends
description:
  - Polls through a plain shell, so that no interpreter starts on the host during a sample.
  - If the connection stays lost, the host counts as unreachable, and its run continues.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  results_dir:
    description: The folder on the control node that holds the runs.
    type: str
    required: true
  run:
    description: The run's name. Without it, the latest run in O(results_dir) is meant.
    type: str
  patience:
    description: The number of seconds for which a lost connection is retried.
    type: float
    required: true
"""

EXAMPLES = """
- name: Follow the latest run
  testbed.runtimes.run_follow:
    results_dir: "{{ input.settings.results_dir }}"
    patience: 300
  register: followed
"""

RETURN = """
folder:
  description: The run's folder on the control node.
  returned: success
  type: str
run:
  description: The run's name.
  returned: success
  type: str
"""
