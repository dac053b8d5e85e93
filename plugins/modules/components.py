"""Install engines and runtimes at their pinned versions."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.provision.components import Installer


def act(module: AnsibleModule) -> dict[str, Any]:
    outcome = Installer(module.check_mode).ensure(module.params["components"])
    for reason in outcome.unavailable.values():
        module.warn(reason)
    return {**changed(outcome.changes), "unavailable": outcome.unavailable}


if __name__ == "__main__":
    serve({"components": {"type": "list", "elements": "dict"}}, act)
