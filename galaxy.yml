---
namespace: testbed
name: runtimes
version: 0.1.0
readme: README.md
description: Measure what container isolation costs on your own hardware
authors:
  - The Runtime Testbed authors
license:
  - Apache-2.0
tags:
  - linux
  - infrastructure
build_ignore:
  - ".*"
  - collections
  - dist
  - molecule
  - "*/__pycache__"
  - results
  - tests
  - tools
