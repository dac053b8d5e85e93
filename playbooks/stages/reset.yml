---
- name: Reset the hosts
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Reset the hosts
      ansible.builtin.import_role:
        name: testbed.runtimes.reset

    - name: Reboot if needed and allowed
      ansible.builtin.import_role:
        name: testbed.runtimes.machine
        tasks_from: reboot
      vars:
        machine_waiting: "{{ __reset_done.waiting }}"
        machine_allow_reboot: "{{ __testbed_input.settings.allow_reboot }}"
