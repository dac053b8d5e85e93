---
- name: Report the broken stacks
  testbed.runtimes.provision_outcome:
    plan: "{{ __testbed_planned.plan }}"
    unavailable: "{{ __testbed_unavailable | default({}) }}"
    failed_steps: "{{ __testbed_failed_steps | default([]) }}"
    strict: "{{ __testbed_input.settings.strict }}"
