#!/usr/bin/python
"""Add the testbed's runtimes to the system's Docker."""

from __future__ import annotations

DOCUMENTATION = """
module: docker_runtimes
short_description: Add the testbed's runtimes to the system's Docker
description:
  - Merges entries into C(runtimes) of the daemon.json that the system's Docker reads, and keeps the
    original file as C(daemon.json.before-testbed). The ledger records the edit.
  - It starts or reloads Docker, and never restarts it. If Docker does not take the entries, the
    file is put back, and the module warns and returns Docker as unavailable.
  - With C(--diff) it shows only these entries, since the rest of the file may hold passwords.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  runtimes:
    description: The runtimes to add.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The name for C(docker run --runtime), which is C(testbed-VARIANT).
        type: str
        required: true
      entry:
        description: Its entry in daemon.json.
        type: dict
        required: true
        suboptions:
          path:
            description: The program of an OCI runtime.
            type: str
          runtimeArgs:
            description: The arguments of an OCI runtime.
            type: list
            elements: str
          runtimeType:
            description: The program of a containerd shim.
            type: str
          options:
            description: The options of a containerd shim.
            type: dict
"""

EXAMPLES = """
- name: Register crun with Docker
  testbed.runtimes.docker_runtimes:
    runtimes:
      - name: testbed-crun
        entry:
          path: /opt/testbed/components/crun/1.21/crun
"""

RETURN = """
unavailable:
  description: Why Docker is unusable, under the key C(docker). Empty if it is usable.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.argument import Argument
from ..module_utils.given import given
from ..module_utils.host.engines.docker import docker_config
from ..module_utils.host.model import ProvisionResult

ENTRY: dict[str, Argument] = {
    "path": {"type": "str"},
    "runtimeArgs": {"type": "list", "elements": "str"},
    "runtimeType": {"type": "str"},
    "options": {"type": "dict"},
}
_RUNTIME: dict[str, Argument] = {
    "name": {"type": "str", "required": True},
    "entry": {"type": "dict", "required": True, "options": ENTRY},
}


def act(module: AnsibleModule) -> ProvisionResult:
    runtimes = {each["name"]: given(each["entry"]) for each in module.params["runtimes"]}
    changes, problem = docker_config.ensure(runtimes, module.check_mode)
    if problem:
        module.warn(problem)
    return {**changed(changes), "unavailable": {"docker": problem} if problem else {}}


if __name__ == "__main__":
    serve({"runtimes": {"type": "list", "elements": "dict", "options": _RUNTIME}}, act)
