---
- name: Read each host's variables and the suite
  testbed.runtimes.read_input:
    purpose: "{{ __purpose if __measuring | default(false) else 'provision' }}"
    bundling: "{{ __bundling | default(false) }}"
  vars:
    __purpose: "{{ 'site' if __provisioning | default(false) else 'measure' }}"
  register: __testbed_input
  # A mirror's URL may hold a password.
  no_log: true

- name: Get the images that the suite names by reference
  ansible.builtin.include_tasks:
    file: pull.yml
    apply:
      tags: [always]
  vars:
    __pull_refresh: "{{ __measuring | default(false) or __provisioning | default(false) or __bundling | default(false) }}"
  when: __testbed_input.pull is defined

# One task for all hosts, so that an error is printed once and stops them all.
- name: Validate the input of all hosts  # noqa: run-once[task]
  testbed.runtimes.validate_inputs:
    checked: "{{ dict(ansible_play_batch | zip(ansible_play_batch | map('extract', hostvars, '__testbed_input'))) }}"
  run_once: true
  register: __testbed_agreed
