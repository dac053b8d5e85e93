---
- name: Look for the workload images in the control node's cache
  testbed.runtimes.image_cache:
    settings: "{{ image_settings }}"
    arch: "{{ image_arch }}"
    names: "{{ image_names }}"
  register: __image_cached

- name: One host of each architecture builds an image that the cache lacks
  ansible.builtin.include_tasks: build.yml
  loop: "{{ __image_cached.to_build | list }}"
  loop_control:
    loop_var: __image_name
  vars:
    __image_peers: >-
      {{ ansible_play_hosts | map('extract', hostvars) | map(attribute='__image_cached')
         | selectattr('arch', 'defined') | selectattr('arch', 'eq', image_arch)
         | selectattr('to_build', 'contains', __image_name) }}
  when: inventory_hostname == __image_peers[0].host

- name: The images are in the cache
  testbed.runtimes.image_cache:
    settings: "{{ image_settings }}"
    arch: "{{ image_arch }}"
    names: "{{ image_names }}"
    required: "{{ not ansible_check_mode }}"
  register: __image_cached
