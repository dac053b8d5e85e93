#!/usr/bin/python
"""Load the workload images into each engine."""

from __future__ import annotations

DOCUMENTATION = """
module: image_load
short_description: Load the workload images into each engine
description:
  - Loads each image that an engine does not have yet. The images must already be in the testbed's
    image folder on the host.
  - If an engine cannot load an image, that gives a warning and an entry in RV(unavailable).
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
attributes:
  check_mode:
    support: full
options:
  digests:
    description: The digests of the images.
    type: list
    elements: str
    required: true
  names:
    description:
      - The images' names, in the order of O(digests). Without them, an image is named by its
        digest.
    type: list
    elements: str
  clients:
    description: How to reach each engine, as in C(setup.clients) of the host's plan.
    type: dict
    required: true
  unavailable:
    description:
      - Why each component is unavailable, by its name. An engine that needs one of them is skipped.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Load the cached images
  testbed.runtimes.image_load:
    digests: "{{ cached.digests.values() | list }}"
    names: "{{ cached.digests.keys() | list }}"
    clients: "{{ planned.plan.setup.clients }}"
    unavailable: {}
  become: true
"""

RETURN = """
unavailable:
  description: The reason for each image that an engine could not load.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.adapter import changed, serve
from ..module_utils.host.model import ProvisionResult
from ..module_utils.host.provision import image


def act(module: AnsibleModule) -> ProvisionResult:
    digests = module.params["digests"]
    images = dict(zip(module.params["names"] or digests, digests))
    clients, unavailable = module.params["clients"], module.params["unavailable"]
    outcome = image.load_all(images, clients, unavailable, module.check_mode)
    for reason in outcome.unavailable.values():
        module.warn(reason)
    return {**changed(outcome.changes), "unavailable": outcome.unavailable}


if __name__ == "__main__":
    serve(
        {
            "digests": {"type": "list", "elements": "str"},
            "names": {"type": "list", "elements": "str", "required": False},
            "clients": {"type": "dict"},
            "unavailable": {"type": "dict"},
        },
        act,
    )
