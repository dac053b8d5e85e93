---
galaxy_info:
  description: Internal. Adds SSH keepalives
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
