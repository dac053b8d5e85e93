---
# Shows the progress of each host's run. Changes nothing, and starts no Python on the hosts.
- name: Check the input
  ansible.builtin.import_playbook: stages/input.yml
- name: Show the status
  ansible.builtin.import_playbook: stages/status.yml
