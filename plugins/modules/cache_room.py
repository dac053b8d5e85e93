"""The documentation of the action `cache_room`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: cache_room
short_description: Check that the downloads fit in the cache
description:
  - Prints the size of the files to download, and fails if the control node's cache has too little
    disk space.
  - Use it with C(run_once). It does not connect.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  cache_dir:
    description: The cache's folder on the control node.
    type: str
    required: true
  missing:
    description: The results C(missing) of M(testbed.runtimes.host_room) for all hosts, as one list.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = """
- name: Check the cache's disk space
  testbed.runtimes.cache_room:
    cache_dir: "{{ input.settings.cache_dir }}"
    missing: "{{ room.missing }}"
  run_once: true
"""

RETURN = ""
