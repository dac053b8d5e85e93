---
# Checks the input and the hosts, and prints each host's plan. Changes nothing.
- name: Check the input
  ansible.builtin.import_playbook: stages/input.yml
- name: Survey and plan each host
  ansible.builtin.import_playbook: stages/plan.yml
