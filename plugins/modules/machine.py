#!/usr/bin/python
"""Set the kernel command line, and list the modules that KVM lacks."""

from __future__ import annotations

DOCUMENTATION = """
module: machine
short_description: Set the kernel command line, and list the modules that KVM lacks
description:
  - Turns on the memory cgroup of a Raspberry Pi in its cmdline.txt, and sets the cgroup mode there
    or through GRUB. The ledger records each edit. It never reboots the host.
  - On a host that is a container it changes nothing, and lists no module.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  boot:
    description: Whether to set the kernel command line.
    type: bool
    default: true
  cgroups:
    description: The cgroup mode to boot with. V(keep) leaves it as it is.
    type: str
    choices: [keep, v1, v2]
    default: keep
  kvm:
    description: Whether the host is to have KVM.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Boot with cgroups v2
  testbed.runtimes.machine:
    cgroups: v2
  register: machine
"""

RETURN = """
waiting:
  description: What takes effect only after a reboot, in words.
  returned: success
  type: list
  elements: str
  sample: [cgroups v2]
kvm:
  description: Whether to set up KVM. It is false on a host that is a container.
  returned: success
  type: bool
modules:
  description: The kernel modules for M(community.general.modprobe) to load.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host import survey
from ..module_utils.host.model.kvm_setup import MachineResult
from ..module_utils.host.provision import boot, kvm_setup


def act(module: AnsibleModule) -> MachineResult:
    machine, cgroups = survey.machine(), module.params["cgroups"]
    kvm = module.params["kvm"] and not machine["system"]["shares_kernel"]
    changes: list[str] = []
    waiting: list[str] = []
    if module.params["boot"]:
        changes = boot.ensure(machine, cgroups, module.check_mode)
        waiting = list(boot.waiting(machine, cgroups))
    modules = kvm_setup.modules_to_load() if kvm else []
    return {**changed(changes), "waiting": waiting, "kvm": kvm, "modules": modules}


if __name__ == "__main__":
    serve(
        {
            "boot": {"type": "bool", "default": True},
            "cgroups": {"type": "str", "choices": ["keep", "v1", "v2"], "default": "keep"},
            "kvm": {"type": "bool", "default": False},
        },
        act,
    )
