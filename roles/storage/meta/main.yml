---
galaxy_info:
  description: Set up folders, whole disks and a tmpfs for file benchmarks
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
