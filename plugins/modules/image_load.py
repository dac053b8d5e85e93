"""Give the workload images to each engine."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.provision import image


def act(module: AnsibleModule) -> dict[str, Any]:
    clients, unavailable = module.params["clients"], module.params["unavailable"]
    return changed(
        [
            f"load {digest} for {engine}"
            for digest in module.params["digests"]
            for engine in image.load(digest, clients, unavailable, module.check_mode)
        ]
    )


if __name__ == "__main__":
    serve(
        {
            "digests": {"type": "list", "elements": "str"},
            "clients": {"type": "dict"},
            "unavailable": {"type": "dict"},
        },
        act,
    )
