---
- name: Provision, measure, fetch and report
  ansible.builtin.import_playbook: playbooks/site.yml
