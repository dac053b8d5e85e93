---
- name: Provision
  hosts: all
  gather_facts: false
  become: true
  vars:
    __setup: "{{ __testbed_planned.plan.setup }}"
  roles:
    - role: testbed.runtimes.storage
      vars:
        storage_state_dir: "{{ __setup.state_dir }}"
        storage_folders: "{{ __setup.folders }}"
        storage_tmpfs: "{{ __setup.tmpfs }}"
    - role: testbed.runtimes.runtimes
      vars:
        runtimes_components: "{{ __setup.components }}"
        runtimes_docker: "{{ __setup.docker_runtimes }}"
    - role: testbed.runtimes.image
      vars:
        image_dir: "{{ __setup.image_dir }}"
        image_arch: "{{ __testbed_planned.plan.arch }}"
        image_engines: "{{ __setup.engines | reject('in', __runtimes_unavailable) }}"
        image_cache_dir: "{{ __testbed_input.settings.cache_dir }}"
        image_mirror: "{{ __testbed_input.settings.mirror }}"
      when: __setup.engines | length > 0
