---
galaxy_info:
  description: Provision for a suite, measure it, and write the report
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
