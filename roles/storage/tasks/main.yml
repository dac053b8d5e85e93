---
- name: Set up the storage
  tags: [storage]
  block:
    - name: Set up the declared storage
      ansible.builtin.include_tasks: declared.yml
      when: storage_places is undefined

    - name: Set up the storage that the caller has resolved
      ansible.builtin.include_tasks: apply.yml
      when: storage_places is defined
