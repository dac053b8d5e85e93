---
# Removes what the testbed added to each host, and nothing else.
- name: Check the input
  ansible.builtin.import_playbook: stages/input.yml
- name: Reset the hosts
  ansible.builtin.import_playbook: stages/reset.yml
