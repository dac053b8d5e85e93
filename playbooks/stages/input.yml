---
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Fail if the inventory has no hosts
      ansible.builtin.fail:
        msg: the inventory has no hosts; give one with -i, such as -i inventories/lab
      when: groups['all'] | length == 0

- name: Check the input
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  roles:
    - role: testbed.runtimes.testbed
    - role: testbed.runtimes.connection
