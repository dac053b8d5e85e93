"""Set up storage folders and the tmpfs, and format and mount the declared disks."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.model import ChangeResult
from ..module_utils.host.provision import volumes


def act(module: AnsibleModule) -> ChangeResult:
    return changed(volumes.ensure(module.params["storage"], module.check_mode))


if __name__ == "__main__":
    serve({"storage": {"type": "dict"}}, act)
