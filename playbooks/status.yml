---
# Says how far each host's run has come. Changes nothing, and starts no Python on the hosts.
- name: Check the input
  ansible.builtin.import_playbook: stages/input.yml
- name: Status
  ansible.builtin.import_playbook: stages/status.yml
