---
- name: Check the host's disk space for its downloads
  testbed.runtimes.host_room:
    settings: "{{ downloads_settings }}"
    plan: "{{ downloads_plan }}"
    folders: "{{ downloads_folders }}"
  register: __downloads_room
  when: downloads_plan.setup.downloads | length > 0

- name: Check the cache's disk space for the downloads of all hosts  # noqa: run-once[task]
  testbed.runtimes.cache_room:
    cache_dir: "{{ downloads_settings.cache_dir }}"
    missing: "{{ __downloads_needed }}"
  vars:
    __downloads_needed: >-
      {{ ansible_play_batch | map('extract', hostvars) | map(attribute='__downloads_room.missing', default=[]) | flatten }}
  run_once: true
  when: __downloads_needed | length > 0
