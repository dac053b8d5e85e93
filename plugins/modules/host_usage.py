"""The documentation of the action `host_usage`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: host_usage
short_description: Print how to use a host's stacks
description:
  - Prints each engine's version, storage driver and default runtime, and the list of stacks.
  - Unlike M(ansible.builtin.debug), it wraps and quotes no line, so commands can be copied.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  listing:
    description: The output of C(testbed-run --list).
    type: str
    required: true
  podman:
    description: The facts from M(containers.podman.podman_system_info).
    type: dict
  docker:
    description: The facts from M(community.docker.docker_host_info).
    type: dict
"""

EXAMPLES = """
- name: Show how to use the stacks on the host
  testbed.runtimes.host_usage:
    listing: "{{ listed.stdout }}"
    docker: "{{ docker_facts.host_info }}"
"""

RETURN = ""
