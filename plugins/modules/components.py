#!/usr/bin/python
"""Install engines, runtimes and tools at their pinned versions."""

from __future__ import annotations

DOCUMENTATION = """
module: components
short_description: Install engines, runtimes and tools at their pinned versions
description:
  - Installs each component from the distribution's packages, or unpacks it from a download that is
    already on the host. The host's ledger records the packages, so that a reset can remove them.
  - A component that cannot be installed does not fail the task. It gives a warning, and is listed
    in RV(unavailable).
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
    description: The names of other packages to install.
    type: list
    elements: str
    required: true
  packages:
    description:
      - The path on the host of an archive from M(testbed.runtimes.packages_pack).
      - With it, apt uses no other source.
    type: str
"""

EXAMPLES = """
- name: Install what the plan needs
  testbed.runtimes.components:
    components: "{{ planned.plan.setup.components }}"
    tools: "{{ planned.plan.setup.tools }}"
  become: true
"""

RETURN = """
unavailable:
  description: Why a component could not be installed, by its name.
  returned: success
  type: dict
failed_steps:
  description: Those of the reasons that are errors, and not limits of the host.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.model import ComponentsResult
from ..module_utils.host.provision import repository
from ..module_utils.host.provision.components import Installer


def act(module: AnsibleModule) -> ComponentsResult:
    apt = repository.open_apt(module.params["packages"], module.check_mode)
    installer = Installer(module.check_mode, apt)
    outcome = installer.ensure(module.params["components"], module.params["tools"])
    for reason in outcome.unavailable.values():
        module.warn(reason)
    return {
        **changed(outcome.changes),
        "unavailable": outcome.unavailable,
        "failed_steps": outcome.failed_steps,
    }


if __name__ == "__main__":
    serve(
        {
            "components": {"type": "list", "elements": "dict"},
            "tools": {"type": "list", "elements": "str"},
            "packages": {"type": "str", "required": False},
        },
        act,
    )
