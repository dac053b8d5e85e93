---
- name: Reboot, so that the second provisioning finds only what lasts
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Have the provisioned disks cached during the reboot
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tools.emulated, cache, "{{ inventory_hostname }}"]
        chdir: "{{ playbook_dir }}/../.."
      delegate_to: localhost
      become: false
      changed_when: true

    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: 1200
        test_command: systemctl is-system-running --wait | grep -E 'running|degraded'
