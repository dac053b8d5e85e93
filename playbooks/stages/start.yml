---
- name: Start the run
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  become: true
  tags: [benchmark]
  tasks:
    - name: Start the run
      ansible.builtin.import_role:
        name: testbed.runtimes.benchmark
        tasks_from: start
