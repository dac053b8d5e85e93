---
# Packs everything that the inventory needs into testbed_bundle, for hosts without a network.
- name: Preflight
  ansible.builtin.import_playbook: preflight.yml
  vars:
    __bundling: true
- name: Write the bundle
  ansible.builtin.import_playbook: stages/bundle.yml
