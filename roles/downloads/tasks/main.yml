---
- name: Fetch
  ansible.builtin.import_tasks: fetch.yml

- name: The host has a folder for them
  ansible.builtin.file:
    path: "{{ downloads_plan.setup.download_dir }}"
    state: directory
    owner: root
    mode: "0755"
  when: __downloads_supplied.copies | length > 0

- name: The host has them
  ansible.builtin.copy:
    src: "{{ item.value }}"
    dest: "{{ item.key }}"
    owner: root
    mode: "0644"
  diff: false
  loop: "{{ __downloads_supplied.copies | dict2items }}"
  loop_control:
    label: "{{ (item.key | basename)[:19] }}"
