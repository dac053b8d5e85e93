---
- name: Check each stack and run the benchmarks
  testbed.runtimes.run_follow:
    results_dir: "{{ runner_settings.results_dir }}"
    run: "{{ runner_run }}"
    patience: "{{ runner_settings.reconnect_timeout }}"
  register: __runner_followed

- name: Fetch the results
  testbed.runtimes.run_fetch:
    run: "{{ __runner_followed.run }}"
    dest: "{{ __runner_followed.folder }}/hosts/{{ inventory_hostname }}"
  register: __runner_fetched

- name: Mark the results as fetched
  ansible.builtin.file:
    path: "{{ __runner_fetched.receipt }}"
    state: touch
    mode: "0600"

- name: Write the summary and the report  # noqa: run-once[task]
  testbed.runtimes.run_report:
    folder: "{{ __runner_followed.folder }}"
    earlier: "{{ runner_settings.reproduce }}"
    must_be_whole: "{{ runner_must_be_whole }}"
    strict: "{{ runner_settings.strict | default(false) }}"
    failed_steps: "{{ runner_failed_steps | default([]) }}"
  run_once: true
  register: __runner_reported

- name: Mark the run as complete, so that a later run may remove the host's copy
  ansible.builtin.file:
    path: "{{ __runner_reported.mark }}"
    state: touch
    mode: "0600"
  when: __runner_reported.complete
