---
- name: Check whether another host has built the image {{ __image_name }}
  testbed.runtimes.image_cache:
    settings: "{{ image_settings }}"
    arch: "{{ image_arch }}"
    names: ["{{ __image_name }}"]
  register: __image_wanted

- name: Build the image and cache it
  when: __image_name in __image_wanted.to_build
  block:
    # This takes several minutes.
    - name: Build the image {{ __image_name }}
      testbed.runtimes.image_build:
        recipe: "{{ __image_wanted.to_build[__image_name].recipe }}"
        mirror: "{{ image_settings.mirror }}"
        snapshot: "{{ image_settings.snapshot is not none }}"
      register: __image_built

    # Under sudo, Ansible would pass the whole file through memory.
    - name: Fetch the image
      ansible.builtin.fetch:
        src: "{{ __image_built.archive }}"
        dest: "{{ __image_wanted.to_build[__image_name].folder }}/"
        flat: true
      become: false
      when: not ansible_check_mode

    - name: Verify the image, and add it to the cache
      testbed.runtimes.image_cache:
        settings: "{{ image_settings }}"
        arch: "{{ image_arch }}"
        names: ["{{ __image_name }}"]
        admit: "{{ __image_built.manifest }}"
      when: not ansible_check_mode
  rescue:
    - name: Record the failed build, so that the next host tries
      ansible.builtin.set_fact:
        __image_build_errors: "{{ __image_build_errors | default({}) | combine({__image_name: ansible_failed_result.msg}) }}"
