"""The parts of the documentation that the modules and actions share."""

from __future__ import annotations


class ModuleDocFragment:
    # For every entry. Each one adds its own `support` to the attribute.
    DOCUMENTATION = """
options: {}
attributes:
  check_mode:
    description: With C(--check), the task changes no host and reports what it would change.
"""

    # For an entry that has code in plugins/action.
    ACTION = """
options: {}
requirements:
  - The Python package C(runtime-testbed), in the Python environment of Ansible on the control node
"""
