"""Report which of the given paths exist, for the disk space check of the `host_room` action."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import HostRoomResult


def act(module: AnsibleModule) -> HostRoomResult:
    return {"existing": [path for path in module.params["paths"] if Path(path).exists()]}


if __name__ == "__main__":
    serve({"paths": {"type": "list", "elements": "str"}}, act)
