"""Stop a run, and wait until its runner has cleaned up."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import ChangeResult
from ..module_utils.host.state import runs


def act(module: AnsibleModule) -> ChangeResult:
    return {"changed": runs.stop(module.params["run"], module.check_mode)}


if __name__ == "__main__":
    serve({"run": {"type": "str"}}, act)
