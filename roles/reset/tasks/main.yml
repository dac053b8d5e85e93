---
- name: Remove everything that the testbed added
  testbed.runtimes.reset:
  register: __reset_done
