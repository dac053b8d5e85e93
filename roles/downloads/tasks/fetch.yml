---
- name: Fetch the downloads into the control node's cache, and verify them
  testbed.runtimes.supply:
    settings: "{{ downloads_settings }}"
    plan: "{{ downloads_plan }}"
  register: __downloads_supplied

- name: Note the components that have no download
  ansible.builtin.set_fact:
    __downloads_unavailable: "{{ __downloads_supplied.unavailable }}"

- name: List the downloads that failed  # noqa: run-once[task]
  testbed.runtimes.supply_advice:
    missing: "{{ __downloads_missing }}"
  vars:
    __downloads_missing: >-
      {{ ansible_play_hosts | map('extract', hostvars) | map(attribute='__downloads_supplied.missing', default=[]) | flatten }}
  run_once: true
  when: __downloads_missing | length > 0
