#!/usr/bin/python
"""Check that KVM works, and list what it lacks for the next boot."""

from __future__ import annotations

DOCUMENTATION = """
module: kvm_check
short_description: Check that KVM works, and list what it lacks for the next boot
description:
  - Runs a small test guest, and warns if KVM is not usable.
  - It returns the files that load KVM's modules at boot and give its devices to the group C(kvm),
    and notes them in the ledger. The role C(testbed.runtimes.machine) then writes them.
  - On a host that is a container it fails.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: partial
    details: It runs no test guest in check mode, where the kernel modules may not be loaded.
options:
  unloadable:
    description:
      - The error of each kernel module that did not load, by name. The module warns of these, and
        leaves them out of the list for the next boot.
    type: dict
    default: {}
"""

EXAMPLES = """
- name: Check KVM
  testbed.runtimes.kvm_check:
  register: kvm
"""

RETURN = """
files:
  description: The files that are missing or differ.
  returned: success
  type: list
  elements: dict
  contains:
    dest:
      description: The file's path on the host.
      type: str
    content:
      description: Its text.
      type: str
devices:
  description: The device files that the group C(kvm) cannot use yet.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host import survey
from ..module_utils.host.common import causes
from ..module_utils.host.common.errors import Refusal
from ..module_utils.host.linux import kvm
from ..module_utils.host.model.kvm_setup import KvmCheckResult
from ..module_utils.host.provision import kvm_setup


def act(module: AnsibleModule) -> KvmCheckResult:
    machine, unloadable = survey.machine(), module.params["unloadable"]
    if machine["system"]["shares_kernel"]:
        raise Refusal("this host is a container; set up KVM on the machine that runs it")
    for name, error in unloadable.items():
        module.warn(f"the module {name} does not load ({causes.quote(error)})")
    if not module.check_mode:
        status = kvm.status(machine)
        if not status["usable"]:
            module.warn(status["reason"])
    return {
        "changed": False,
        "files": kvm_setup.prepare_files(unloadable, module.check_mode),
        "devices": kvm_setup.closed_devices(),
    }


if __name__ == "__main__":
    serve({"unloadable": {"type": "dict", "default": {}}}, act)
