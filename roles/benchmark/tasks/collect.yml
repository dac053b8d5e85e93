---
- name: Follow the run and fetch its results
  ansible.builtin.import_role:
    name: testbed.runtimes.runner
    tasks_from: collect
    rolespec_validate: false
  vars:
    runner_settings: "{{ __testbed_input.settings }}"
    runner_run: "{{ __runner_created.run | default(__testbed_found.run) | default(__testbed_input.settings.run) }}"
    runner_must_be_whole: true
    runner_failed_steps: "{{ ansible_play_hosts_all | map('extract', hostvars) | map(attribute='__testbed_failed_steps', default=[]) | flatten }}"
  when: not ansible_check_mode
