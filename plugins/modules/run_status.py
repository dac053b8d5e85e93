"""The documentation of the action `run_status`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: run_status
short_description: Print the state of a host's runs
description:
  - Prints the progress of the running run, and the state of the last one. It uses a plain shell, so
    that it disturbs no measurement.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  run:
    description: The name of a run to describe instead of the last one.
    type: str
"""

EXAMPLES = """
- name: Show the progress
  testbed.runtimes.run_status:
"""

RETURN = ""
