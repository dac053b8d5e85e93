---
- name: Give the hosts back
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Reset
      ansible.builtin.import_role:
        name: testbed.runtimes.reset

    - name: Reboot, with consent
      ansible.builtin.import_role:
        name: testbed.runtimes.machine
        tasks_from: reboot
      vars:
        machine_waiting: "{{ __reset_done.waiting }}"
        machine_allow_reboot: "{{ __testbed_input.settings.allow_reboot }}"
