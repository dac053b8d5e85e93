"""The documentation of the action `check_system`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: check_system
short_description: Check that the host's system is supported
description:
  - Reads C(/etc/os-release) through a shell, so that a host whose Python is too old for Ansible
    gets a clear error. It changes nothing.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  provisioning:
    description: Has no effect. It is accepted for the playbooks that pass it.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Check the host's system
  testbed.runtimes.check_system:
"""

RETURN = ""
