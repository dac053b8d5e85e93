---
- name: All that the testbed added is removed
  testbed.runtimes.reset:
  register: __reset_done
