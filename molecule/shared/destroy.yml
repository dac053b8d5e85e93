---
- name: Destroy
  hosts: all
  gather_facts: false
  tasks:
    - name: Remove the test host
      ansible.builtin.command:
        argv: "{{ [ansible_playbook_python, '-m', __host_tool, 'down', inventory_hostname] }}"
        chdir: "{{ playbook_dir }}/../.."
      delegate_to: localhost
      changed_when: true
