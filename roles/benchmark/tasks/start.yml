---
- name: Start the run
  ansible.builtin.import_role:
    name: testbed.runtimes.runner
    tasks_from: start
    rolespec_validate: false
  vars:
    runner_settings: "{{ __testbed_input.settings }}"
    runner_plan: "{{ __testbed_planned.plan }}"
    runner_plans: "{{ ansible_play_batch | map('extract', hostvars, ['__testbed_planned', 'plan']) }}"
    runner_hosts: "{{ __testbed_agreed.hosts }}"
    runner_unavailable: "{{ __testbed_unavailable | default({}) }}"
    runner_unavailable_by_host: "{{ ansible_play_batch | map('extract', hostvars) | map(attribute='__testbed_unavailable', default={}) }}"
  when: not ansible_check_mode and not __testbed_found.run | default(none)
