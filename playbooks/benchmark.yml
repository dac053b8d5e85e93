---
# Measures on hosts that are provisioned already.
- name: Preflight
  ansible.builtin.import_playbook: preflight.yml
  vars:
    __measuring: true
- name: Start the run
  ansible.builtin.import_playbook: stages/start.yml
- name: Follow the run and fetch its results
  ansible.builtin.import_playbook: stages/collect.yml
