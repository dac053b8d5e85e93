---
galaxy_info:
  description: Remove everything that the testbed added to a host
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
