"""Build a workload image on this host."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.common import paths
from ..module_utils.host.model import ImageBuildResult
from ..module_utils.host.provision import image_build


def act(module: AnsibleModule) -> ImageBuildResult:
    result = changed(["install mmdebstrap if it is missing; build the workload image; load it"])
    if module.check_mode:
        return {"changed": True, "diff": result["diff"]}
    params = module.params
    manifest = image_build.build(params["recipe"], params["mirror"], params["snapshot"])
    archive = paths.image_archive(manifest["digest"])
    return {**result, "manifest": manifest, "archive": str(archive)}


if __name__ == "__main__":
    serve(
        {
            "recipe": {"type": "dict"},
            "mirror": {"type": "str", "no_log": True},
            "snapshot": {"type": "bool"},
        },
        act,
    )
