"""The documentation of the action `image_cache`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: image_cache
short_description: Look up workload images in the control node's cache
description:
  - Says which images are cached and which a host has to build, or adds one that a host has built.
    It does not connect.
  - An image that cannot be had does not fail the task. It is listed in RV(unavailable).
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: full
    details: It may write to the cache under C(--check) too.
options:
  settings:
    description: The settings from M(testbed.runtimes.read_input).
    type: dict
    required: true
  arch:
    description: The host's package architecture, such as V(amd64).
    type: str
    required: true
  names:
    description: The names of the images.
    type: list
    elements: str
    required: true
  admit:
    description:
      - The manifest from M(testbed.runtimes.image_build), to add that image to the cache.
      - Its archive must have been fetched to the folder in RV(to_build).
    type: dict
  required:
    description: Whether an image that is not cached counts as unavailable, and not as one to build.
    type: bool
    default: false
  build_errors:
    description: The error of each failed build, by the image's name.
    type: dict
    default: {}
"""

EXAMPLES = """
- name: Look for the images
  testbed.runtimes.image_cache:
    settings: "{{ input.settings }}"
    arch: amd64
    names: "{{ planned.plan.setup.images }}"
  register: cached
"""

RETURN = """
host:
  description: The host's name.
  returned: success
  type: str
arch:
  description: The same as O(arch).
  returned: success
  type: str
archives:
  description: The path of each cached image, by its digest.
  returned: success
  type: dict
digests:
  description: The digest of each cached image, by its name.
  returned: success
  type: dict
to_build:
  description: The C(recipe) and the cache's C(folder) for each image to build, by its name.
  returned: success
  type: dict
unavailable:
  description: Why an image cannot be had, under the key C(image:NAME).
  returned: success
  type: dict
failed_steps:
  description: The errors that make the playbook fail at its end.
  returned: success
  type: list
  elements: str
"""
