---
# Skipped if a run follows, because the run's report lists the same failures.
- name: Check the outcome of provisioning
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Report the broken stacks
      ansible.builtin.import_role:
        name: testbed.runtimes.testbed
        tasks_from: outcome
      when: not __testbed_picked_up and (ansible_check_mode or not __measuring | default(false))
