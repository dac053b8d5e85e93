"""The documentation of the action `image_pull`, which also validates its arguments."""

from __future__ import annotations

DOCUMENTATION = """
module: image_pull
short_description: Save a suite's images from the control node's engine
description:
  - Saves each image as an archive in the cache. The engine pulls an image only if it lacks it.
  - It drives the engine with the modules of C(containers.podman) or C(community.docker).
  - It reads the variable C(testbed_registries) itself, so that no password is an argument.
notes:
  - Delegate the task to the control node, with C(check_mode) off, since the suite cannot be read
    without its images.
author: The Runtime Testbed authors (!UNKNOWN)
extends_documentation_fragment:
  - testbed.runtimes.common
  - testbed.runtimes.common.action
attributes:
  check_mode:
    support: none
options:
  references:
    description: The images, from M(testbed.runtimes.read_input).
    type: list
    elements: dict
    required: true
  cache_dir:
    description: The control node's cache.
    type: str
    required: true
  engine:
    description: The control node's engine. V(auto) is Podman if that is installed, or else Docker.
    type: str
    choices: [auto, podman, docker]
    default: auto
  refresh:
    description: Whether to ask the engine even about an image that the cache has.
    type: bool
    default: true
"""

EXAMPLES = """
- name: Get the suite's images
  testbed.runtimes.image_pull:
    references: "{{ input.pull.references }}"
    cache_dir: "{{ input.pull.cache_dir }}"
  delegate_to: localhost
  check_mode: false
"""

RETURN = """#"""
