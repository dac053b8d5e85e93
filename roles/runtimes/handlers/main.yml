---
- name: Restart the testbed's own daemons
  listen: testbed daemons changed
  ansible.builtin.systemd_service:
    name: "{{ daemon_service.name }}"
    daemon_reload: true
    enabled: true
    state: restarted
  loop: "{{ __runtimes_daemons.services }}"
  loop_control:
    loop_var: daemon_service
    label: "{{ daemon_service.name }}"
  when: >-
    daemon_service.stale or
    daemon_service.component in __runtimes_files.results | select('changed') | map(attribute='daemon_file.component')
  register: __runtimes_restarts
  # Also under --check, where a new unit is still missing.
  changed_when: true
  # A daemon that does not start costs only its stacks. The next handler reports it with its cause.
  failed_when: false

- name: Check that the daemons have started
  listen: testbed daemons changed
  testbed.runtimes.daemons_started:
    services: "{{ __runtimes_restarts.results | select('changed') | map(attribute='daemon_service') }}"
    clock: "{{ __runtimes_daemons.clock }}"
  register: __runtimes_started
  when: __runtimes_restarts is changed and not ansible_check_mode
