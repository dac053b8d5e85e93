"""The documentation of the action `keepalive`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: keepalive
short_description: Return a host's SSH options with keepalives added
description:
  - Without keepalives, SSH may wait for hours on a host that has lost power.
  - It returns nothing if Ansible's settings or an SSH configuration file already set an interval,
    or if the connection is not SSH. It does not connect.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
"""

EXAMPLES = """
- name: Get the options with keepalives
  testbed.runtimes.keepalive:
  register: ssh_options
"""

RETURN = """
extra_args:
  description: The extra arguments under the keys C(ssh), C(sftp) and C(scp).
  returned: when the options need a change
  type: dict
"""
