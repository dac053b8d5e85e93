---
- name: Measure the suite
  ansible.builtin.include_tasks:
    file: all.yml
    apply:
      tags: [benchmark]
  vars:
    __measuring: true
    __provisioning: "{{ benchmark_provision | bool }}"
  tags: [benchmark]
