---
- name: Check the hosts
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Survey and plan each host
      ansible.builtin.import_role:
        name: testbed.runtimes.testbed
        tasks_from: plan
