---
- name: Look for the workload image in the control node's cache
  testbed.runtimes.image_cache:
    settings: "{{ image_settings }}"
    arch: "{{ image_arch }}"
  register: __image_cached

- name: One host of each architecture builds the image that the cache lacks
  ansible.builtin.include_tasks: build.yml
  vars:
    __image_peers: >-
      {{ ansible_play_hosts | map('extract', hostvars) | map(attribute='__image_cached')
         | selectattr('arch', 'defined') | selectattr('arch', 'eq', image_arch) }}
  when: __image_cached.manifest is none and inventory_hostname == __image_peers[0].host

- name: The image is in the cache
  testbed.runtimes.image_cache:
    settings: "{{ image_settings }}"
    arch: "{{ image_arch }}"
    required: "{{ not ansible_check_mode }}"
  register: __image_cached
