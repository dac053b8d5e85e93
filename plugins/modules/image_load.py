"""Give the workload image to each engine."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.provision import image


def act(module: AnsibleModule) -> dict[str, Any]:
    digest = module.params["digest"]
    clients, unavailable = module.params["clients"], module.params["unavailable"]
    lacking = image.load(digest, clients, unavailable, module.check_mode)
    return changed([f"load {digest} for {engine}" for engine in lacking])


if __name__ == "__main__":
    serve(
        {"digest": {"type": "str"}, "clients": {"type": "dict"}, "unavailable": {"type": "dict"}},
        act,
    )
