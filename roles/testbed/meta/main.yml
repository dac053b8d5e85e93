---
galaxy_info:
  description: Internal. Checks the variables, makes each host's plan, and runs the other roles by that plan
  author: The Runtime Testbed authors
  license: Apache-2.0
  min_ansible_version: "2.19"
