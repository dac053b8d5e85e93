---
- name: Look for the workload images in the control node's cache
  testbed.runtimes.image_cache:
    settings: "{{ image_settings }}"
    arch: "{{ image_arch }}"
    names: "{{ image_names }}"
  register: __image_cached

# Ansible runs the includes of different loop items one after another. So the hosts of one
# architecture take turns, and those of different architectures build at the same time.
- name: Build each missing image, on one host per architecture at a time
  ansible.builtin.include_tasks: build.yml
  loop: "{{ __image_cached.to_build | product([__image_peers.index(inventory_hostname)]) }}"
  loop_control:
    loop_var: __image_turn
    label: "{{ __image_name }}"
  vars:
    __image_name: "{{ __image_turn[0] }}"
    __image_peers: >-
      {{ ansible_play_batch | map('extract', hostvars) | map(attribute='__image_cached')
         | selectattr('arch', 'defined') | selectattr('arch', 'eq', image_arch) | map(attribute='host') }}

- name: List the cached images
  testbed.runtimes.image_cache:
    settings: "{{ image_settings }}"
    arch: "{{ image_arch }}"
    names: "{{ image_names }}"
    required: "{{ not ansible_check_mode }}"
    build_errors: "{{ __image_build_errors | default({}) }}"
  register: __image_cached
