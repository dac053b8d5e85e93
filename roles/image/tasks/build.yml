---
- name: Build from Debian's packages the image {{ __image_name }}
  testbed.runtimes.image_build:
    recipe: "{{ __image_cached.to_build[__image_name].recipe }}"
    mirror: "{{ image_settings.mirror }}"
    snapshot: "{{ image_settings.snapshot is not none }}"
  register: __image_built

# Under sudo, Ansible would pass the whole file through memory.
- name: Fetch it
  ansible.builtin.fetch:
    src: "{{ __image_built.archive }}"
    dest: "{{ __image_cached.to_build[__image_name].folder }}/"
    flat: true
  become: false
  when: not ansible_check_mode

- name: Check it, and admit it to the cache
  testbed.runtimes.image_cache:
    settings: "{{ image_settings }}"
    arch: "{{ image_arch }}"
    names: ["{{ __image_name }}"]
    admit: "{{ __image_built.manifest }}"
  when: not ansible_check_mode
