#!/usr/bin/python
"""Prepare the testbed's own containerd, CRI-O and Docker."""

from __future__ import annotations

DOCUMENTATION = """
module: daemons
short_description: Prepare the testbed's own containerd, CRI-O and Docker
description:
  - Installs the scripts and links through which each daemon starts its runtimes, and notes the
    daemon's units and configuration files in the ledger.
  - It returns those files with the variables of their templates, and the services. The role
    C(testbed.runtimes.runtimes) then writes the files and restarts the services.
  - It also reports a change if a service is stopped, runs another program, or is older than one of
    its files, as after an interrupted provisioning.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  stacks:
    description: The stacks that use such a daemon, as in C(setup.daemons) of the host's plan.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The stack's name, such as V(containerd/gvisor).
        type: str
        required: true
      engine:
        description: The name of its engine.
        type: str
        required: true
      client:
        description: The command that reaches the engine.
        type: list
        elements: str
        required: true
      variant:
        description: The name of its variant.
        type: str
        required: true
      components:
        description: Its components, each as in C(setup.components) of the plan.
        type: dict
        required: true
        suboptions:
          engine:
            description: The engine. Stacks with the same one share a daemon.
            type: dict
            required: true
          runtime:
            description: The runtime.
            type: dict
            required: true
          loader:
            description: The engine that imports images for one that cannot.
            type: dict
          kernel:
            description: A guest's kernel.
            type: dict
          initrd:
            description: A guest's initrd.
            type: dict
      binary:
        description: The path of the runtime's program.
        type: str
        required: true
      flags:
        description: The runtime's flags, by name and without dashes.
        type: dict
        required: true
      interface:
        description: How the runtime is started, such as V(oci) or V(shim).
        type: str
        required: true
      isolation:
        description: The kind of isolation, such as V(shared-kernel).
        type: str
        required: true
      settings:
        description: The variant's settings for a guest.
        type: dict
        required: true
      guest:
        description: The default size of a guest. It is not used here.
        type: dict
      most_cpus:
        description: The most CPUs that a guest can have. It is not used here.
        type: int
      needs_kvm:
        description: Whether the stack needs KVM. It is not used here.
        type: bool
      skip:
        description: Why the host cannot run the stack. It is not used here.
        type: str
  unavailable:
    description: The components that could not be installed. Their stacks are left out.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Prepare the daemons that the plan needs
  testbed.runtimes.daemons:
    stacks: "{{ planned.plan.setup.daemons | flatten }}"
  register: prepared
"""

RETURN = """
files:
  description: The daemons' units and configuration files.
  returned: success
  type: list
  elements: dict
  contains:
    template:
      description: The name of a template of the role C(testbed.runtimes.runtimes).
      type: str
    dest:
      description: The file's path on the host.
      type: str
    variables:
      description: What the template reads as C(daemon).
      type: dict
    component:
      description: The engine that it belongs to.
      type: str
    checksum:
      description: The SHA-1 of the present file, or null if it is missing.
      type: str
services:
  description: The daemons' services, in the order in which they start.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The service's name.
      type: str
    component:
      description: The engine that it belongs to.
      type: str
    program:
      description: The executable that it has to run.
      type: str
    stale:
      description: Whether it needs a restart even if none of its files changes.
      type: bool
clock:
  description: The host's monotonic clock in seconds, for M(testbed.runtimes.daemons_started).
  returned: success
  type: float
"""

import time

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.argument import Argument
from ..module_utils.host.engines import daemons
from ..module_utils.host.model.daemons import DaemonsResult

_COMPONENTS: dict[str, Argument] = {
    "engine": {"type": "dict", "required": True},
    "runtime": {"type": "dict", "required": True},
    "loader": {"type": "dict"},
    "kernel": {"type": "dict"},
    "initrd": {"type": "dict"},
}
STACK: dict[str, Argument] = {
    "name": {"type": "str", "required": True},
    "engine": {"type": "str", "required": True},
    "client": {"type": "list", "elements": "str", "required": True},
    "variant": {"type": "str", "required": True},
    "components": {"type": "dict", "required": True, "options": _COMPONENTS},
    "binary": {"type": "str", "required": True},
    "flags": {"type": "dict", "required": True},
    "interface": {"type": "str", "required": True},
    "isolation": {"type": "str", "required": True},
    "settings": {"type": "dict", "required": True},
    "guest": {"type": "dict"},
    "most_cpus": {"type": "int"},
    "needs_kvm": {"type": "bool"},
    "skip": {"type": "str"},
}


def act(module: AnsibleModule) -> DaemonsResult:
    stacks = module.params["stacks"]
    for stack in stacks:
        # Ansible has added each role that the stack lacks, as None.
        stack["components"] = {role: part for role, part in stack["components"].items() if part}
    prepared = daemons.prepare(stacks, module.params["unavailable"], module.check_mode)
    restarts = [
        f"{service['name']} needs a restart" for service in prepared.services if service["stale"]
    ]
    return {
        **changed(prepared.changes + restarts),
        "files": prepared.files,
        "services": prepared.services,
        "clock": time.monotonic(),
    }


if __name__ == "__main__":
    serve(
        {
            "stacks": {"type": "list", "elements": "dict", "options": STACK},
            "unavailable": {"type": "list", "elements": "str", "default": []},
        },
        act,
    )
