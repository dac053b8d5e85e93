---
# This holds the host's lock and writes the ledger, which the stock modules after it cannot do.
- name: Check and prepare the storage
  testbed.runtimes.storage:
    storage: "{{ storage_places | dict2items(key_name='name', value_name='place') }}"
  register: __storage_prepared
  when: storage_places | length > 0

- name: Mount the storage
  ansible.builtin.include_tasks: mount.yml
  when: storage_places | length > 0 and __storage_prepared.fstab + __storage_prepared.mounts != []
