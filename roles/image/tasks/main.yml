---
- name: The host has a folder for images
  ansible.builtin.file:
    path: "{{ image_dir }}"
    state: directory
    owner: root
    mode: "0755"

- name: Cache
  ansible.builtin.import_tasks: cache.yml

- name: The host has the image
  ansible.builtin.copy:
    src: "{{ __image_cached.archive }}"
    dest: "{{ image_dir }}/{{ __image_cached.archive | basename }}"
    owner: root
    mode: "0644"
  diff: false
  when: __image_cached.manifest is not none

- name: Each engine has the image
  testbed.runtimes.image_load:
    digest: "{{ __image_cached.manifest.digest }}"
    clients: "{{ image_clients }}"
    unavailable: "{{ image_unavailable }}"
  when: __image_cached.manifest is not none
