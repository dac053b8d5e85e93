---
- name: Prove each stack and measure
  testbed.runtimes.run_follow:
    results_dir: "{{ runner_settings.results_dir }}"
    run: "{{ __runner_created.run | default(runner_settings.run) }}"
  register: __runner_followed

- name: Pack the results
  testbed.runtimes.run_pack:
    run: "{{ __runner_followed.run }}"
  register: __runner_packed

- name: Fetch them
  ansible.builtin.fetch:
    src: "{{ __runner_packed.archive }}"
    dest: "{{ __runner_followed.folder }}/hosts/.{{ inventory_hostname }}.tar.gz"
    flat: true
  register: __runner_fetched

- name: Unpack them
  testbed.runtimes.run_unpack:
    archive: "{{ __runner_fetched.dest }}"
    dest: "{{ __runner_followed.folder }}/hosts/{{ inventory_hostname }}"

- name: The host knows that they are safe
  ansible.builtin.file:
    path: "{{ __runner_packed.receipt }}"
    state: touch
    mode: "0600"

- name: Write the summary and the report  # noqa: run-once[task]
  testbed.runtimes.run_report:
    folder: "{{ __runner_followed.folder }}"
    earlier: "{{ runner_settings.reproduce }}"
  run_once: true
