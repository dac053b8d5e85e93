"""Pack a run's results into one archive."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host import runs


def act(module: AnsibleModule) -> dict[str, Any]:
    if module.check_mode:
        return {"changed": True}
    archive = runs.pack(module.params["run"])
    return {
        "changed": True,
        "archive": str(archive),
        "receipt": str(archive.with_name(runs.RECEIPT)),
    }


if __name__ == "__main__":
    serve({"run": {"type": "str"}}, act)
