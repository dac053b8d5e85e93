---
- name: Create the run's folder  # noqa: run-once[task]
  testbed.runtimes.run_create:
    settings: "{{ runner_settings }}"
    plans: "{{ runner_plans }}"
    hosts: "{{ runner_hosts }}"
    unavailable: "{{ runner_unavailable_by_host | default([{}] * runner_plans | length) }}"
  run_once: true
  register: __runner_created

- name: Start the run, and clean up if no host accepts it
  block:
    - name: Start the runner in the background
      testbed.runtimes.run_start:
        folder: "{{ __runner_created.folder }}"
        plan: "{{ runner_plan }}"
        unavailable: "{{ runner_unavailable }}"
      register: __runner_started
  always:
    - name: Remove the folder of a run that every host refused  # noqa: run-once[task]
      testbed.runtimes.run_discard:
        folder: "{{ __runner_created.folder }}"
        started: "{{ __runner_created.hosts | map('extract', hostvars) | map(attribute='__runner_started', default={}) }}"
      run_once: true
      when: not runner_settings.resume
