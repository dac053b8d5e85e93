---
# Provisions the hosts, measures the suite, and writes the report.
- name: Provision
  ansible.builtin.import_playbook: provision.yml
  vars:
    __measuring: true
- name: Start the run
  ansible.builtin.import_playbook: stages/start.yml
- name: Follow the run and fetch its results
  ansible.builtin.import_playbook: stages/collect.yml
