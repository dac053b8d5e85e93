---
- name: Check the variables, and plan the host
  ansible.builtin.include_role:
    name: testbed.runtimes.testbed
    tasks_from: alone
  vars:
    __testbed_role: runtimes

# First, so that a wrong digest stops before anything changes.
- name: Fetch the downloads
  ansible.builtin.import_role:
    name: testbed.runtimes.downloads
    rolespec_validate: false
  vars:
    downloads_settings: "{{ __testbed_input.settings }}"
    downloads_plan: "{{ __testbed_planned.plan }}"

- name: Set up KVM for the stacks that need it
  ansible.builtin.include_role:
    name: testbed.runtimes.kvm
    tasks_from: modules
  when: __testbed_planned.plan.kvm
