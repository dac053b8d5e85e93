---
- name: The host has a Python for Ansible
  testbed.runtimes.interpreter:
    provisioning: "{{ __provisioning | default(false) }}"

- name: Survey the host
  testbed.runtimes.survey:
    paths: "{{ __testbed_input.paths }}"
    devices: "{{ __testbed_input.devices }}"
    nodes: "{{ __testbed_input.nodes }}"
  register: __testbed_survey

- name: Plan its cells
  testbed.runtimes.plan:
    settings: "{{ __testbed_input.settings }}"
    survey: "{{ __testbed_survey.survey }}"
    pin_sets: "{{ __testbed_pin_sets }}"
  register: __testbed_planned
