---
galaxy_info:
  description: Load KVM, and install virtiofsd
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
