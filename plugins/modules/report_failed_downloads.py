"""The documentation of the action `report_failed_downloads`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: report_failed_downloads
short_description: Print the failed downloads, with the possible fixes
description:
  - Prints one list for all hosts. The task itself does not fail.
  - Use it with C(run_once). It does not connect.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
options:
  missing:
    description:
      - The results C(missing) of M(testbed.runtimes.fetch_downloads) for all hosts, as one list.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = """
- name: List the downloads that failed
  testbed.runtimes.report_failed_downloads:
    missing: "{{ downloaded.missing }}"
  run_once: true
  when: downloaded.missing | length > 0
"""

RETURN = ""
