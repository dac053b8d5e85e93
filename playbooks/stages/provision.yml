---
- name: Provision
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Provision
      ansible.builtin.import_role:
        name: testbed.runtimes.testbed
        tasks_from: provision
      when: not __testbed_picked_up
