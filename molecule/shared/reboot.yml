---
- name: Reboot, so that the second provisioning finds only what lasts
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: 1200
        test_command: systemctl is-system-running --wait | grep -E 'running|degraded'
