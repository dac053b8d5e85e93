---
- name: Say what waits for a reboot
  ansible.builtin.debug:
    msg: >-
      A reboot is needed for {{ machine_waiting | join(' and ') }}.
      Reboot the host, or consent with testbed_allow_reboot: true.
  when: machine_waiting | length > 0 and not machine_allow_reboot

- name: Reboot
  ansible.builtin.reboot:
    msg: The Runtime Testbed reboots this host for {{ machine_waiting | join(' and ') }}
    reboot_timeout: 1200
    # Its disks are mounted, and its services have started.
    test_command: systemctl is-system-running --wait | grep -E 'running|degraded'
  register: __machine_reboot
  when: machine_waiting | length > 0 and machine_allow_reboot
