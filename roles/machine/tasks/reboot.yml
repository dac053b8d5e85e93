---
- name: Report the changes that need a reboot
  ansible.builtin.debug:
    msg: >-
      A reboot is needed for {{ machine_waiting | join(' and ') }}.
      Reboot the host, or set testbed_allow_reboot: true.
  when: machine_waiting | length > 0 and not machine_allow_reboot

- name: Reboot
  ansible.builtin.reboot:
    msg: The Runtime Testbed reboots this host for {{ machine_waiting | join(' and ') }}
    reboot_timeout: 1200
    # Wait until the disks are mounted and the services have started.
    test_command: systemctl is-system-running --wait | grep -E 'running|degraded'
  register: __machine_reboot
  when: machine_waiting | length > 0 and machine_allow_reboot
