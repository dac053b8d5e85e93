"""Read what the host is and can do, and what lies under each of the paths and on each disk."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.survey import survey


def act(module: AnsibleModule) -> dict[str, Any]:
    return {"survey": survey(*(module.params[key] for key in ("paths", "devices", "nodes")))}


if __name__ == "__main__":
    serve(
        {
            "paths": {"type": "dict"},
            "devices": {"type": "dict"},
            "nodes": {"type": "list", "elements": "str"},
        },
        act,
    )
