---
galaxy_info:
  description: Internal. Starts a run, follows it, and fetches its results
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
