---
- name: Create
  hosts: all
  gather_facts: false
  tasks:
    - name: Start the test host
      ansible.builtin.command:
        argv: "{{ [ansible_playbook_python, '-m', __host_tool, 'up', inventory_hostname] + __host_options }}"
        chdir: "{{ playbook_dir }}/../.."
      delegate_to: localhost
      changed_when: true
