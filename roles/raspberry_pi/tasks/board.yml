---
- name: Install vcgencmd
  ansible.builtin.include_role:
    name: testbed.runtimes.testbed
    tasks_from: packages
  vars:
    __testbed_packages_for: raspberry_pi

- name: Turn on the memory cgroup, and set the cgroup mode
  ansible.builtin.import_role:
    name: testbed.runtimes.machine
    rolespec_validate: false
  vars:
    machine_cgroups: "{{ __testbed_input.settings.cgroups }}"
    machine_kvm: false
    machine_allow_reboot: "{{ __testbed_input.settings.allow_reboot }}"

- name: Confirm that the reboot has applied the changes, unless a shipped playbook will do so
  ansible.builtin.include_role:
    name: testbed.runtimes.testbed
    tasks_from: replan
  when: __machine_reboot is changed and not ansible_check_mode and __testbed_shared_plan is undefined
