---
- name: Compare the hosts with the lock
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Compare the host with the lock
      testbed.runtimes.lock_verify:
        settings: "{{ __testbed_input.settings }}"
        survey: "{{ __testbed_survey.survey }}"
