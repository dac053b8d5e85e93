---
- name: The host has a folder for images
  ansible.builtin.file:
    path: "{{ image_dir }}"
    state: directory
    owner: root
    mode: "0755"

- name: Cache
  ansible.builtin.import_tasks: cache.yml

- name: The host has the images
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ image_dir }}/{{ item | basename }}"
    owner: root
    mode: "0644"
  diff: false
  loop: "{{ __image_cached.archives.values() | list }}"
  loop_control:
    label: "{{ item | basename }}"

- name: Each engine has the images
  testbed.runtimes.image_load:
    digests: "{{ __image_cached.archives | list }}"
    clients: "{{ image_clients }}"
    unavailable: "{{ image_unavailable }}"
