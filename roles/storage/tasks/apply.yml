---
- name: Set up the storage
  testbed.runtimes.storage:
    storage: "{{ storage_places }}"
  when: storage_places | length > 0
