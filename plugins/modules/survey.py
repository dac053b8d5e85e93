"""Gather the facts that planning needs: system, hardware, storage folders and disks."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import serve
from ..module_utils.host.model import SurveyResult
from ..module_utils.host.survey import survey


def act(module: AnsibleModule) -> SurveyResult:
    params = module.params
    return {"survey": survey(params["paths"], params["devices"], params["nodes"])}


if __name__ == "__main__":
    serve(
        {
            "paths": {"type": "dict"},
            "devices": {"type": "dict"},
            "nodes": {"type": "list", "elements": "str"},
        },
        act,
    )
