---
- name: Reset the host
  tags: [reset]
  block:
    - name: Remove everything that the testbed added
      testbed.runtimes.reset:
      register: __reset_done

    - name: Reboot if needed and allowed
      ansible.builtin.import_role:
        name: testbed.runtimes.machine
        tasks_from: reboot
      vars:
        machine_waiting: "{{ __reset_done.waiting }}"
        machine_allow_reboot: "{{ testbed_allow_reboot | bool }}"
