---
- name: Check the hosts
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  become: true
  tags: [always]
  tasks:
    - name: Survey and plan each host
      ansible.builtin.import_role:
        name: testbed.runtimes.testbed
        tasks_from: plan
