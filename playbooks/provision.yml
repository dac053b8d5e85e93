---
# Sets up what the suite needs, and measures nothing.
- name: Preflight
  ansible.builtin.import_playbook: preflight.yml
- name: Provision
  ansible.builtin.import_playbook: stages/provision.yml
