---
galaxy_info:
  description: Internal. Builds the workload images, and loads them into the engines
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
