"""Load the workload images into each engine."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.model import ProvisionResult
from ..module_utils.host.provision import image


def act(module: AnsibleModule) -> ProvisionResult:
    digests = module.params["digests"]
    images = dict(zip(module.params["names"] or digests, digests))
    clients, unavailable = module.params["clients"], module.params["unavailable"]
    outcome = image.load_all(images, clients, unavailable, module.check_mode)
    for reason in outcome.unavailable.values():
        module.warn(reason)
    return {**changed(outcome.changes), "unavailable": outcome.unavailable}


if __name__ == "__main__":
    serve(
        {
            "digests": {"type": "list", "elements": "str"},
            "names": {"type": "list", "elements": "str", "required": False},
            "clients": {"type": "dict"},
            "unavailable": {"type": "dict"},
        },
        act,
    )
