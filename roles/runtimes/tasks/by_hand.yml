---
- name: Install testbed-run, and name the runtimes
  testbed.runtimes.host_command:
    stacks: "{{ __testbed_planned.plan.stacks + __testbed_planned.plan.other_stacks | default([]) + [__testbed_planned.plan.native] }}"
    unavailable: "{{ __runtimes_unavailable }}"
    daemons: "{{ __testbed_planned.plan.setup.daemons | map('first') | map(attribute='components.engine.name') }}"
    packages: "{{ __downloads_supplied.packages }}"
  register: __runtimes_by_hand

- name: Try the runtimes, and show how to use them
  ansible.builtin.include_tasks: smoke.yml
  when:
    - not ansible_check_mode
    - __runtimes_by_hand is changed or (__runtimes_by_hand.smoke_tests + __runtimes_by_hand.unavailable | list) | length > 0
