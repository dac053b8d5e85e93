#!/usr/bin/python
"""Download the distribution's packages for a bundle, with all that they depend on."""

from __future__ import annotations

DOCUMENTATION = """
module: packages_pack
short_description: Download the distribution's packages for a bundle
description:
  - Downloads the packages of the components and tools, with all that they depend on, into one
    archive on the host. It refreshes apt's package lists, and installs nothing.
  - A component whose pinned version apt does not offer is left out, with a warning.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  components:
    description: The components, as in C(setup.components) of the host's plan.
    type: list
    elements: dict
    required: true
  tools:
    description: The names of other packages to download.
    type: list
    elements: str
    required: true
"""

EXAMPLES = """
- name: Download the packages that the plan needs
  testbed.runtimes.packages_pack:
    components: "{{ planned.plan.setup.components }}"
    tools: "{{ planned.plan.setup.tools }}"
  register: packed
"""

RETURN = """
archive:
  description: The path of the archive on the host.
  returned: success, except in check mode
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import PackagesPackResult
from ..module_utils.host.provision import repository


def act(module: AnsibleModule) -> PackagesPackResult:
    if module.check_mode:
        return {"changed": True}
    archive, missing = repository.pack(module.params["components"], module.params["tools"])
    for reason in missing:
        module.warn(reason)
    return {"changed": True, "archive": str(archive)}


if __name__ == "__main__":
    serve(
        {
            "components": {"type": "list", "elements": "dict"},
            "tools": {"type": "list", "elements": "str"},
        },
        act,
    )
