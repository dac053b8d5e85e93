---
galaxy_info:
  description: Turn on the memory cgroup of a Raspberry Pi, and install vcgencmd
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
