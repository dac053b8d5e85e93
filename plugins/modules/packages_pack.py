"""Download the distribution's packages for a bundle, with all that they depend on."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import PackagesPackResult
from ..module_utils.host.provision import repository


def act(module: AnsibleModule) -> PackagesPackResult:
    if module.check_mode:
        return {"changed": True}
    archive, missing = repository.pack(module.params["components"], module.params["tools"])
    for reason in missing:
        module.warn(reason)
    return {"changed": True, "archive": str(archive)}


if __name__ == "__main__":
    serve(
        {
            "components": {"type": "list", "elements": "dict"},
            "tools": {"type": "list", "elements": "str"},
        },
        act,
    )
