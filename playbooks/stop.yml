---
# Stops a run, the latest or testbed_run, and fetches and reports what it has measured.
- name: Check the input
  ansible.builtin.import_playbook: stages/input.yml
- name: Stop the run
  ansible.builtin.import_playbook: stages/stop.yml
