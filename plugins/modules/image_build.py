#!/usr/bin/python
"""Build a workload image on this host."""

from __future__ import annotations

DOCUMENTATION = """
module: image_build
short_description: Build a workload image on the host
description:
  - Builds a Debian root file system with mmdebstrap, which it installs if that is missing. This
    takes several minutes.
  - It builds every time. M(testbed.runtimes.image_cache) says whether a build is needed.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  recipe:
    description: What the image contains, from C(to_build) of M(testbed.runtimes.image_cache).
    type: dict
    required: true
  mirror:
    description: The URL of the Debian mirror. It is never logged, since it may hold a password.
    type: str
    required: true
  snapshot:
    description: Whether the mirror is a snapshot, so that apt accepts its expired index.
    type: bool
    required: true
"""

EXAMPLES = """
- name: Build the first image that the cache lacks
  testbed.runtimes.image_build:
    recipe: "{{ (cached.to_build.values() | first).recipe }}"
    mirror: http://deb.debian.org/debian
    snapshot: false
  become: true
  register: built
"""

RETURN = """
manifest:
  description: The image's digest and contents.
  returned: success, except in check mode
  type: dict
archive:
  description: The image's path on the host.
  returned: success, except in check mode
  type: str
"""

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
