---
- name: Fetch the downloads into the control node's cache, and verify them
  testbed.runtimes.fetch_downloads:
    settings: "{{ downloads_settings }}"
    plan: "{{ downloads_plan }}"
  register: __downloads_supplied

- name: Record the components that could not be downloaded
  ansible.builtin.set_fact:
    __downloads_unavailable: "{{ __downloads_supplied.unavailable }}"

- name: List the downloads that failed  # noqa: run-once[task]
  testbed.runtimes.report_failed_downloads:
    missing: "{{ __downloads_missing }}"
  vars:
    __downloads_missing: >-
      {{ ansible_play_batch | map('extract', hostvars) | map(attribute='__downloads_supplied.missing', default=[]) | flatten }}
  run_once: true
  when: __downloads_missing | length > 0
