---
- name: Create the host's folder for images
  ansible.builtin.file:
    path: "{{ image_dir }}"
    state: directory
    owner: root
    mode: "0755"

- name: Find or build the images
  ansible.builtin.import_tasks: cache.yml

- name: Copy the files, and tolerate a failure
  block:
    - name: Copy the images to the host
      ansible.builtin.copy:
        src: "{{ item }}"
        dest: "{{ image_dir }}/{{ item | basename }}"
        owner: root
        mode: "0644"
      diff: false
      loop: "{{ __image_cached.archives.values() | list }}"
      loop_control:
        label: "{{ item | basename }}"
  rescue:
    - name: Continue with the images that were copied
      ansible.builtin.debug:
        msg: Each image that is missing is reported when the engines load it.

- name: Load the images into each engine
  testbed.runtimes.image_load:
    digests: "{{ __image_cached.digests.values() | list }}"
    names: "{{ __image_cached.digests.keys() | list }}"
    clients: "{{ image_clients }}"
    unavailable: "{{ image_unavailable }}"
  register: __image_loaded

- name: Record the missing images, so that their stacks are skipped
  ansible.builtin.set_fact:
    __image_unavailable: "{{ __image_cached.unavailable | combine(__image_loaded.unavailable) }}"
    __image_failed_steps: "{{ __image_cached.failed_steps + __image_loaded.unavailable.values() | list }}"
