---
# After a run, its report tells this instead.
- name: Judge the provisioning
  hosts: all
  gather_facts: false
  tasks:
    - name: Say what is broken
      testbed.runtimes.provision_outcome:
        plan: "{{ __testbed_planned.plan }}"
        unavailable: "{{ __testbed_unavailable | default({}) }}"
        failed_steps: "{{ __testbed_failed_steps | default([]) }}"
        strict: "{{ __testbed_input.settings.strict }}"
      when: not __testbed_picked_up and (ansible_check_mode or not __measuring | default(false))
