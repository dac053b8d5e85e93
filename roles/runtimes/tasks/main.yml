---
- name: Install and configure the planned components
  ansible.builtin.import_tasks: install.yml
