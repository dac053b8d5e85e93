---
- name: Make the run's folder  # noqa: run-once[task]
  testbed.runtimes.run_create:
    settings: "{{ runner_settings }}"
    plans: "{{ runner_plans }}"
    hosts: "{{ runner_hosts }}"
  run_once: true
  register: __runner_created

- name: Start the runner, detached
  testbed.runtimes.run_start:
    folder: "{{ __runner_created.folder }}"
    plan: "{{ runner_plan }}"
    unavailable: "{{ runner_unavailable }}"
