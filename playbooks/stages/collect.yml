---
- name: Measure and fetch
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Collect
      ansible.builtin.import_role:
        name: testbed.runtimes.runner
        tasks_from: collect
      vars:
        runner_settings: "{{ __testbed_input.settings }}"
      when: not ansible_check_mode
