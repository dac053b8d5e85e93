---
# Measures on hosts that are provisioned already.
- name: Preflight
  ansible.builtin.import_playbook: preflight.yml
  vars:
    __measuring: true
- name: Start
  ansible.builtin.import_playbook: stages/start.yml
- name: Collect
  ansible.builtin.import_playbook: stages/collect.yml
