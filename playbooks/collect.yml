---
# Follows, fetches and reports a run that was started before: the latest, or testbed_run.
- name: Check the input
  ansible.builtin.import_playbook: stages/input.yml
- name: Collect
  ansible.builtin.import_playbook: stages/collect.yml
