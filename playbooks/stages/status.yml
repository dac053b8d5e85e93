---
- name: Show the status of the runs
  hosts: all
  gather_facts: false
  tasks:
    - name: Show the run's progress
      testbed.runtimes.run_status:
        run: "{{ __testbed_input.settings.run }}"
