---
- name: Set the kernel command line, and look for KVM's modules
  testbed.runtimes.machine:
    boot: "{{ machine_boot | default(true) }}"
    cgroups: "{{ machine_cgroups }}"
    kvm: "{{ machine_kvm }}"
  register: __machine_set_up

- name: Set up KVM
  ansible.builtin.include_tasks: kvm.yml
  when: __machine_set_up.kvm | default(false)

- name: Reboot if needed and allowed
  ansible.builtin.import_tasks: reboot.yml
  vars:
    machine_waiting: "{{ __machine_set_up.waiting }}"
