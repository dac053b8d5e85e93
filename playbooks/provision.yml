---
# Sets up testbed_stacks and testbed_storage, or else what the suite needs, and measures nothing.
- name: Preflight
  ansible.builtin.import_playbook: preflight.yml
  vars:
    __provisioning: true
- name: Provision
  ansible.builtin.import_playbook: stages/provision.yml
- name: Report the outcome
  ansible.builtin.import_playbook: stages/provisioned.yml
- name: Confirm that the hosts match the lock
  ansible.builtin.import_playbook: stages/verify.yml
  when: __testbed_planned.plan.lock is defined and not ansible_check_mode
