---
- name: Stop the run
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Stop the runner, and wait for its cleanup
      testbed.runtimes.run_stop:
        results_dir: "{{ __testbed_input.settings.results_dir }}"
        run: "{{ __testbed_input.settings.run }}"
      register: __stopped

    # A run that was started from another control node is left for that node to fetch.
    - name: Follow the run and fetch its results
      ansible.builtin.import_role:
        name: testbed.runtimes.runner
        tasks_from: collect
        rolespec_validate: false
      vars:
        runner_settings: "{{ __testbed_input.settings }}"
        runner_run: "{{ __testbed_input.settings.run }}"
        runner_must_be_whole: false
      when: __stopped.ours and not ansible_check_mode
