---
# Follows, fetches and reports a run that was started before: the latest, or testbed_run.
- name: Check the input
  ansible.builtin.import_playbook: stages/input.yml
- name: Follow the run and fetch its results
  ansible.builtin.import_playbook: stages/collect.yml
