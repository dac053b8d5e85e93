"""The documentation of the action `run_stop`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: run_stop
short_description: Stop a run on a host
description:
  - Stops the runner, and waits until it has cleaned up. The samples so far are kept.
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
"""

EXAMPLES = """
- name: Stop the latest run
  testbed.runtimes.run_stop:
    results_dir: "{{ input.settings.results_dir }}"
  become: true
"""

RETURN = """
ours:
  description: Whether this control node has the run's folder, and so can fetch its results.
  returned: success
  type: bool
"""
