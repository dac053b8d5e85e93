---
galaxy_info:
  description: Internal. Fetches and verifies a plan's downloads, and copies them to the host
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
