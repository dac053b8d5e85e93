---
- name: Measure and fetch
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  become: true
  tags: [benchmark]
  tasks:
    - name: Follow the run and fetch its results
      ansible.builtin.import_role:
        name: testbed.runtimes.benchmark
        tasks_from: collect
