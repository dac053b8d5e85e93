---
- name: Check the variables, and plan the host
  ansible.builtin.include_role:
    name: testbed.runtimes.testbed
    tasks_from: alone
  vars:
    __testbed_role: storage
  when: __testbed_shared_plan is undefined

- name: Install the tools that make the filesystems
  ansible.builtin.include_role:
    name: testbed.runtimes.testbed
    tasks_from: packages
  vars:
    __testbed_packages_for: storage
  when: __testbed_planned.packages.storage.tools | length > 0

- name: Set up the planned storage
  ansible.builtin.import_tasks: apply.yml
  vars:
    storage_places: "{{ __testbed_planned.plan.setup.storage }}"
