---
galaxy_info:
  description: Internal. Writes a bundle for hosts without a network
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
