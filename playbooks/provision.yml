---
# Sets up what the suite needs, and measures nothing.
- name: Preflight
  ansible.builtin.import_playbook: preflight.yml
  vars:
    __provisioning: true
- name: Provision
  ansible.builtin.import_playbook: stages/provision.yml
  when: not __testbed_picked_up
- name: Report the outcome
  ansible.builtin.import_playbook: stages/provisioned.yml
