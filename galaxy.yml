---
namespace: testbed
name: runtimes
version: 0.1.0
readme: README.md
description: >-
  Measure what container isolation costs on your own hardware.
  Needs the Python package runtime-testbed on the control node.
authors:
  - The Runtime Testbed authors
license:
  - Apache-2.0
tags:
  - linux
  - infrastructure
# The oldest versions that were tested. The wheel gets them from the Python package ansible.
dependencies:
  ansible.posix: ">=2.1.0"
  community.docker: ">=4.8.5"
  community.general: ">=11.4.2"
  containers.podman: ">=1.18.0"
build_ignore:
  - ".*"
  - collections
  - dist
  - molecule
  - "*/__pycache__"
  - results
  - tests
  - tools
