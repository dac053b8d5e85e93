---
- name: Record what could not be installed
  ansible.builtin.import_role:
    name: testbed.runtimes.testbed
    tasks_from: failures

- name: Report the broken stacks
  ansible.builtin.import_role:
    name: testbed.runtimes.testbed
    tasks_from: outcome
