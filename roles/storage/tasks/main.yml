---
- name: The storage is set up
  testbed.runtimes.storage:
    storage: "{{ storage_places }}"
  when: storage_places | length > 0
