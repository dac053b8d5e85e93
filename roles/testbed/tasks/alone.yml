---
# The preflight of the public role `__testbed_role` in an operator's playbook. Each host is checked
# by itself, so the role works with `when`, `serial` and any strategy.
- name: Read the host's variables
  testbed.runtimes.read_input:
    purpose: "{{ __testbed_role }}"
  register: __testbed_input
  # A mirror's URL may hold a password.
  no_log: true

- name: Validate the host's variables
  testbed.runtimes.validate_inputs:
    checked: "{{ {inventory_hostname: __testbed_input} }}"

- name: Survey and plan the host
  ansible.builtin.import_tasks: plan.yml
