---
- name: Reset the hosts
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Reset the hosts
      ansible.builtin.import_role:
        name: testbed.runtimes.reset
        rolespec_validate: false
