---
- name: Get the suite's images from the control node's engine
  testbed.runtimes.image_pull:
    references: "{{ __testbed_input.pull.references }}"
    cache_dir: "{{ __testbed_input.pull.cache_dir }}"
    engine: "{{ __testbed_input.pull.engine }}"
    refresh: "{{ __pull_refresh }}"
  delegate_to: localhost
  become: false
  # Only the control node's engine and cache change, and the suite cannot be read without them.
  check_mode: false
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"

- name: Read the suite again, with those images
  testbed.runtimes.read_input:
    purpose: "{{ __testbed_input.pull.purpose }}"
    bundling: "{{ __bundling | default(false) }}"
  register: __testbed_input
  # A mirror's URL may hold a password.
  no_log: true
