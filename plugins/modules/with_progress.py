"""The documentation of the action `with_progress`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: with_progress
short_description: Print the elapsed time while a slow module runs
description:
  - No task names this action. The collection's C(meta/runtime.yml) routes the modules that may take
    minutes through it, such as M(testbed.runtimes.components).
  - It passes the task's arguments to the module, which validates them, and prints a line every 10
    seconds.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
    details: The module decides what happens under C(--check).
"""

EXAMPLES = """
- name: Run a module that is routed through this action
  testbed.runtimes.reset:
  become: true
"""

RETURN = ""
