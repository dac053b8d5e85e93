---
# Compares each host with testbed_lock, and fails for a host that has drifted. Changes nothing.
- name: Check the input
  ansible.builtin.import_playbook: stages/input.yml

- name: Survey the hosts
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Fail if there is no lock  # noqa: run-once[task]
      ansible.builtin.fail:
        msg: there is no lock to compare with; make one with `testbed lock RUN`, and add -e testbed_lock=FILE
      run_once: true
      when: not __testbed_input.settings.lock.exact | default(false)

    - name: Check that the system is supported
      testbed.runtimes.check_system:

    - name: Survey the host
      testbed.runtimes.survey:
        paths: {}
        devices: {}
        nodes: "{{ __testbed_input.nodes }}"
      register: __testbed_survey

- name: Compare the hosts with the lock
  ansible.builtin.import_playbook: stages/verify.yml
