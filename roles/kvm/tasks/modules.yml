---
- name: Load KVM, now and at every boot
  ansible.builtin.import_role:
    name: testbed.runtimes.machine
    rolespec_validate: false
  vars:
    machine_kvm: true
    machine_boot: false
    machine_cgroups: keep
    machine_allow_reboot: false
