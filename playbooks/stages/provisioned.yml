---
# Skipped if a run follows, because the run's report lists the same failures.
- name: Check the outcome of provisioning
  hosts: all
  gather_facts: false
  tasks:
    - name: Report the broken stacks
      testbed.runtimes.provision_outcome:
        plan: "{{ __testbed_planned.plan }}"
        unavailable: "{{ __testbed_unavailable | default({}) }}"
        failed_steps: "{{ __testbed_failed_steps | default([]) }}"
        strict: "{{ __testbed_input.settings.strict }}"
      when: not __testbed_picked_up and (ansible_check_mode or not __measuring | default(false))
