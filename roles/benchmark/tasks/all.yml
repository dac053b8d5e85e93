---
# The steps of playbooks/site.yml, in one play.
- name: Check the input
  ansible.builtin.import_role:
    name: testbed.runtimes.testbed
    rolespec_validate: false

- name: Keep the connections alive
  ansible.builtin.import_role:
    name: testbed.runtimes.connection
    rolespec_validate: false

- name: Survey and plan each host
  ansible.builtin.import_role:
    name: testbed.runtimes.testbed
    tasks_from: plan

- name: Provision
  ansible.builtin.include_role:
    name: testbed.runtimes.testbed
    tasks_from: provision
  when: __provisioning and not __testbed_found.run | default(none)

- name: Report what provisioning would leave broken
  ansible.builtin.include_role:
    name: testbed.runtimes.testbed
    tasks_from: outcome
  when: __provisioning and not __testbed_found.run | default(none) and ansible_check_mode

- name: Confirm that the host matches the lock
  testbed.runtimes.lock_verify:
    settings: "{{ __testbed_input.settings }}"
    survey: "{{ __testbed_survey.survey }}"
  when: __provisioning and __testbed_planned.plan.lock is defined and not ansible_check_mode

- name: Start the run
  ansible.builtin.import_tasks: start.yml

- name: Follow the run and fetch its results
  ansible.builtin.import_tasks: collect.yml
