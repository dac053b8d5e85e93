---
- name: Check the supplied files
  hosts: all
  gather_facts: false
  tasks:
    - name: The builds of Kata and Firecracker are there
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tools.guest_files, check]
        chdir: "{{ playbook_dir }}/../.."
      delegate_to: localhost
      changed_when: false

- name: Start the machine
  ansible.builtin.import_playbook: ../shared/create.yml

- name: Pin the supplied files
  hosts: all
  gather_facts: false
  tasks:
    - name: They are packed as releases are, with the guests' kernel
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tools.guest_files, pin, "{{ inventory_hostname }}", --mirror, "{{ testbed_debian_mirror }}"]
        chdir: "{{ playbook_dir }}/../.."
      delegate_to: localhost
      changed_when: true
