---
- name: Stop unless the operator has consented to the lock  # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ __testbed_input.settings.lock.consent_request }}"
  run_once: true
  # In a role that is used alone, each host's plan asks for it.
  when: __testbed_role is undefined and __testbed_input.settings.lock.consent_request | default(none) is not none

- name: Check that the system is supported
  testbed.runtimes.check_system:

- name: Survey the host
  testbed.runtimes.survey:
    paths: "{{ __testbed_input.paths }}"
    devices: "{{ __testbed_input.devices }}"
    nodes: "{{ __testbed_input.nodes }}"
    # A bundle, or a choice of tags, may leave the kernel command line alone.
    cgroups: "{{ omit if __bundling | default(false) or __by_tags else __testbed_input.settings.cgroups }}"
  vars:
    __by_tags: "{{ 'all' not in ansible_run_tags or 'cgroups' in ansible_skip_tags or 'raspberry_pi' in ansible_skip_tags }}"
  register: __testbed_survey

- name: Look for an unfetched run with the same settings  # noqa: run-once[task]
  testbed.runtimes.run_find:
    settings: "{{ __testbed_input.settings }}"
    hosts: "{{ ansible_play_batch }}"
    runs: "{{ ansible_play_batch | map('extract', hostvars, ['__testbed_survey', 'survey', 'runs']) }}"
    inputs: "{{ ansible_play_batch | map('extract', hostvars, ['__testbed_input', 'inputs']) }}"
  run_once: true
  register: __testbed_found
  when: __measuring | default(false) and not __testbed_replanning | default(false)

- name: Make the host's plan
  testbed.runtimes.plan:
    settings: "{{ __testbed_input.settings }}"
    survey: "{{ __testbed_survey.survey }}"
    identities: "{{ dict(ansible_play_batch | zip(__identities)) }}"
    # A bundle must also cover the stacks that can run only after a manual reboot.
    as_rebooted: "{{ __bundling | default(false) or (__testbed_input.settings.allow_reboot and __may_reboot) }}"
  vars:
    __identities: "{{ ansible_play_batch | map('extract', hostvars) | map(attribute='__testbed_survey.survey.identity', default='') }}"
    __may_reboot: "{{ __testbed_may_provision and __testbed_role is undefined and not __testbed_replanning | default(false) }}"
  register: __testbed_planned
  when: not __testbed_picked_up

- name: Say which of the study's statements the hosts can decide  # noqa: run-once[task]
  testbed.runtimes.study_outlook:
    suite: "{{ __testbed_input.settings.suite }}"
    plans: "{{ ansible_play_batch | map('extract', hostvars, ['__testbed_planned', 'plan']) }}"
    surveys: "{{ ansible_play_batch | map('extract', hostvars, ['__testbed_survey', 'survey']) }}"
  run_once: true
  when:
    - __testbed_input.settings.suite.study is defined
    - not __testbed_picked_up and not __testbed_replanning | default(false)

- name: Check the disk space for the downloads
  ansible.builtin.include_role:
    name: testbed.runtimes.downloads
    tasks_from: room
  vars:
    downloads_settings: "{{ __testbed_input.settings }}"
    downloads_plan: "{{ __testbed_planned.plan }}"
    # A bundle installs nothing on the host.
    downloads_folders: "{{ {} if __bundling | default(false) else __testbed_survey.survey.folders }}"
  when: not __testbed_picked_up and __testbed_may_provision

- name: Check that the lock can be rebuilt
  ansible.builtin.include_tasks: lock.yml
  when:
    - __testbed_input.settings.lock is defined
    - not __testbed_picked_up and __testbed_may_provision and not __bundling | default(false)
