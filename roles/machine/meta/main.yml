---
galaxy_info:
  description: Internal. Sets the kernel command line, loads KVM, and reboots
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
