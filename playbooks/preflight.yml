---
# Checks the input and the hosts, and prints each host's plan. Changes nothing.
- name: Check the input
  ansible.builtin.import_playbook: stages/input.yml
- name: Plan
  ansible.builtin.import_playbook: stages/plan.yml
