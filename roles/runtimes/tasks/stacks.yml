---
- name: Plan and prepare the host, unless a shipped playbook has done so
  ansible.builtin.include_tasks: prepare.yml
  when: __testbed_shared_plan is undefined

- name: Install and configure the planned components
  ansible.builtin.import_tasks: install.yml
  vars:
    __setup: "{{ __testbed_planned.plan.setup }}"
    runtimes_components: "{{ __setup.components }}"
    runtimes_unavailable: "{{ __downloads_unavailable }}"
    runtimes_tools: "{{ __setup.tools }}"
    runtimes_packages: "{{ __downloads_supplied.packages }}"
    runtimes_docker: "{{ __setup.docker_runtimes }}"
    runtimes_daemons: "{{ __setup.daemons }}"

- name: Make the stacks usable by hand
  ansible.builtin.import_tasks: by_hand.yml

- name: Report the outcome, unless a shipped playbook will do so
  ansible.builtin.include_tasks: report.yml
  when: __testbed_shared_plan is undefined
