---
- name: Set up the planned storage
  ansible.builtin.import_tasks: apply.yml
