"""Configure and start the testbed's own containerd and CRI-O, each for its list of stacks."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.engines import daemons
from ..module_utils.host.model import ProvisionResult


def act(module: AnsibleModule) -> ProvisionResult:
    stacks, unavailable = module.params["daemons"], module.params["unavailable"]
    outcome = daemons.ensure(stacks, unavailable, module.check_mode)
    for reason in outcome.unavailable.values():
        module.warn(reason)
    return {**changed(outcome.changes), "unavailable": outcome.unavailable}


if __name__ == "__main__":
    serve({"daemons": {"type": "list", "elements": "list"}, "unavailable": {"type": "dict"}}, act)
