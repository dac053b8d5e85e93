---
- name: Show the status of the runs
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  tasks:
    - name: Show the run's progress
      testbed.runtimes.run_status:
        run: "{{ __testbed_input.settings.run }}"
