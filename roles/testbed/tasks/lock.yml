---
- name: Look for what can no longer be had of the lock
  testbed.runtimes.lock_check:
    settings: "{{ __testbed_input.settings }}"
    plan: "{{ __testbed_planned.plan }}"
  register: __testbed_lock_checked

# One task for all hosts, so that there is one list, and no host changes if another cannot be rebuilt.
- name: List what can no longer be had  # noqa: run-once[task]
  testbed.runtimes.lock_report:
    obstacles: "{{ dict(ansible_play_batch | zip(__obstacles)) }}"
    exact: "{{ __testbed_input.settings.lock.exact }}"
  vars:
    __obstacles: "{{ ansible_play_batch | map('extract', hostvars, ['__testbed_lock_checked', 'obstacles']) }}"
  run_once: true
  when: __testbed_role is undefined

- name: List what this host can no longer have, in a role that is used alone
  testbed.runtimes.lock_report:
    obstacles: "{{ {inventory_hostname: __testbed_lock_checked.obstacles} }}"
    exact: "{{ __testbed_input.settings.lock.exact }}"
  when: __testbed_role is defined
