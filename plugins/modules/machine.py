"""Set up the kernel command line and KVM, and report which changes need a reboot."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host import survey
from ..module_utils.host.linux import kvm
from ..module_utils.host.model import RebootResult
from ..module_utils.host.provision import boot, kvm_setup


def act(module: AnsibleModule) -> RebootResult:
    machine, check = survey.machine(), module.check_mode
    changes = boot.ensure(machine, module.params["cgroups"], check)
    problems: list[str] = []
    if module.params["kvm"] and not machine["system"]["shares_kernel"]:
        loaded, problems = kvm_setup.ensure(check)
        changes += loaded
        if not check:
            status = kvm.status(machine)
            if not status["usable"]:
                problems.append(status["reason"])
    for problem in problems:
        module.warn(problem)
    return {**changed(changes), "waiting": list(boot.waiting(machine, module.params["cgroups"]))}


if __name__ == "__main__":
    serve({"cgroups": {"type": "str"}, "kvm": {"type": "bool"}}, act)
