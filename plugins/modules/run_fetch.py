"""Close a run if its runner could not, and return its results as one archive."""

from __future__ import annotations

import base64

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import RunFetchResult
from ..module_utils.host.runner import recovery
from ..module_utils.host.state import runs


def act(module: AnsibleModule) -> RunFetchResult:
    run = module.params["run"]
    if module.check_mode:
        return {"changed": True}
    return {
        "changed": True,
        "log_lines": recovery.settle_if_ended(run),
        "archive": base64.b64encode(runs.pack(run)).decode(),
    }


if __name__ == "__main__":
    serve({"run": {"type": "str"}}, act)
