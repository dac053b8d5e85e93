---
- name: Set up the kernel command line and KVM
  testbed.runtimes.machine:
    cgroups: "{{ machine_cgroups }}"
    kvm: "{{ machine_kvm }}"
  register: __machine_set_up

- name: Reboot if needed and allowed
  ansible.builtin.import_tasks: reboot.yml
  vars:
    machine_waiting: "{{ __machine_set_up.waiting }}"
