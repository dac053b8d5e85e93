---
galaxy_info:
  description: Install container engines and runtimes at pinned versions
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
