"""Install engines, runtimes and tools at their pinned versions."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.model import ComponentsResult
from ..module_utils.host.provision import repository
from ..module_utils.host.provision.components import Installer


def act(module: AnsibleModule) -> ComponentsResult:
    apt = repository.open_apt(module.params["packages"], module.check_mode)
    installer = Installer(module.check_mode, apt)
    outcome = installer.ensure(module.params["components"], module.params["tools"])
    for reason in outcome.unavailable.values():
        module.warn(reason)
    return {
        **changed(outcome.changes),
        "unavailable": outcome.unavailable,
        "failed_steps": outcome.failed_steps,
    }


if __name__ == "__main__":
    serve(
        {
            "components": {"type": "list", "elements": "dict"},
            "tools": {"type": "list", "elements": "str"},
            "packages": {"type": "str", "required": False},
        },
        act,
    )
