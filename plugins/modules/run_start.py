"""Start or resume a run as a detached process, unless it has nothing left to measure."""

from __future__ import annotations

import base64

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.common import paths
from ..module_utils.host.model import ChangeResult
from ..module_utils.host.runner import resuming
from ..module_utils.host.state import runs


def act(module: AnsibleModule) -> ChangeResult:
    plan = module.params["plan"]
    if not resuming.is_needed(plan, runs.journal(paths.RUNS / plan["run"])):
        return {"changed": False}
    if not module.check_mode:
        runs.start(plan, base64.b64decode(module.params["runner"]))
    return {"changed": True}


if __name__ == "__main__":
    serve({"plan": {"type": "dict"}, "runner": {"type": "str"}}, act)
