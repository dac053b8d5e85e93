---
# The main job.
- name: Provision
  ansible.builtin.import_playbook: provision.yml
  vars:
    __measuring: true
- name: Start
  ansible.builtin.import_playbook: stages/start.yml
- name: Collect
  ansible.builtin.import_playbook: stages/collect.yml
