---
- name: Fetch the plan's downloads
  ansible.builtin.import_role:
    name: testbed.runtimes.downloads
    rolespec_validate: false
  vars:
    downloads_settings: "{{ __testbed_input.settings }}"
    downloads_plan: "{{ __testbed_planned.plan }}"

- name: Leave all packages to the role runtimes
  ansible.builtin.set_fact:
    __testbed_runtimes_selected: true
