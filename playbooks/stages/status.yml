---
- name: See the hosts' runs
  hosts: all
  gather_facts: false
  tasks:
    - name: Say how far the run has come
      testbed.runtimes.run_status:
        run: "{{ __testbed_input.settings.run }}"
