"""The documentation of the action `fetch_downloads`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: fetch_downloads
short_description: Fetch a host's downloads into the control node's cache
description:
  - Downloads or builds each pinned file that the cache lacks, or unpacks it from a bundle, and
    verifies it. It does not connect to the host.
  - A file that cannot be downloaded is listed in RV(unavailable) and RV(missing).
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
    details: It fills the cache under C(--check) too, which reveals a wrong digest.
options:
  settings:
    description: The settings from M(testbed.runtimes.read_input).
    type: dict
    required: true
  plan:
    description: The host's plan from M(testbed.runtimes.plan).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Fetch the downloads
  testbed.runtimes.fetch_downloads:
    settings: "{{ input.settings }}"
    plan: "{{ planned.plan }}"
  register: downloaded
"""

RETURN = """
copies:
  description: The files to copy. Each key is a path on the host, and its value a path in the cache.
  returned: success
  type: dict
unavailable:
  description: Why a component could not be fetched, by its name.
  returned: success
  type: dict
missing:
  description: The URLs that failed, for M(testbed.runtimes.report_failed_downloads).
  returned: success
  type: list
  elements: dict
packages:
  description: The path on the host for a bundle's archive of packages. Null without a bundle.
  returned: success
  type: str
"""
