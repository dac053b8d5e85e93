---
- name: The kernel command line and KVM are set up
  testbed.runtimes.machine:
    cgroups: "{{ machine_cgroups }}"
    kvm: "{{ machine_kvm }}"
  register: __machine_set_up

- name: Reboot, with consent
  ansible.builtin.import_tasks: reboot.yml
  vars:
    machine_waiting: "{{ __machine_set_up.waiting }}"
