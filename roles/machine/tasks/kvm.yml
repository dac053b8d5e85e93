---
# Not `persistent`, which would also rewrite the operator's files in /etc/modprobe.d.
- name: Load KVM's kernel modules
  community.general.modprobe:
    name: "{{ kernel_module }}"
  loop: "{{ __machine_set_up.modules }}"
  loop_control:
    loop_var: kernel_module
  register: __machine_modprobe
  # A module that does not load costs only the stacks that need it. The next task reports it.
  failed_when: false

# This holds the host's lock and writes the ledger, which the stock modules after it cannot do.
- name: Check that KVM runs a guest
  testbed.runtimes.kvm_check:
    unloadable: >-
      {{ __machine_modprobe.results | selectattr('msg', 'defined') | items2dict(key_name='kernel_module', value_name='msg') }}
  register: __machine_kvm

- name: Keep the modules and the devices' group after a reboot
  ansible.builtin.copy:
    content: "{{ kvm_file.content }}"
    dest: "{{ kvm_file.dest }}"
    owner: root
    group: root
    mode: "0644"
  loop: "{{ __machine_kvm.files }}"
  loop_control:
    loop_var: kvm_file
    label: "{{ kvm_file.dest }}"

- name: Give the devices to the group kvm
  ansible.builtin.file:
    path: "{{ kvm_device }}"
    owner: root
    group: kvm
    mode: g+rw
  loop: "{{ __machine_kvm.devices }}"
  loop_control:
    loop_var: kvm_device
