---
- name: Create
  hosts: all
  gather_facts: false
  tasks:
    - name: The disposable host exists
      ansible.builtin.command:
        argv: "{{ [ansible_playbook_python, '-m', 'tools.disposable', 'up', inventory_hostname] + __host_options }}"
        chdir: "{{ playbook_dir }}/../.."
      delegate_to: localhost
      changed_when: true
