---
- name: Prepare the machine
  hosts: all
  gather_facts: false
  become: true
  vars:
    downloads_settings: "{{ __testbed_input.settings }}"
    downloads_plan: "{{ __testbed_planned.plan }}"
  tasks:
    # First, so that a wrong digest stops before anything changes.
    - name: Fetch the downloads
      ansible.builtin.import_role:
        name: testbed.runtimes.downloads

    - name: Set up the kernel
      ansible.builtin.import_role:
        name: testbed.runtimes.machine
      vars:
        machine_cgroups: "{{ __testbed_input.settings.cgroups }}"
        machine_kvm: "{{ __testbed_planned.plan.kvm }}"
        machine_allow_reboot: "{{ __testbed_input.settings.allow_reboot }}"
      when: __testbed_planned.plan.kvm or __testbed_planned.plan.setup.boot

    - name: Plan again after a reboot
      when: __machine_reboot is changed and not ansible_check_mode
      block:
        - name: Survey and plan each host
          ansible.builtin.include_role:
            name: testbed.runtimes.testbed
            tasks_from: plan

        - name: Fail if the reboot did not apply the changes
          ansible.builtin.fail:
            msg: >-
              after the reboot the host is still missing {{ __testbed_planned.plan.awaits_reboot | join(' and ') }};
              compare /proc/cmdline with its boot files
          when: __testbed_planned.plan.awaits_reboot | length > 0

        - name: Fetch the downloads of the new plan
          ansible.builtin.include_role:
            name: testbed.runtimes.downloads

- name: Provision
  hosts: all
  gather_facts: false
  become: true
  vars:
    __setup: "{{ __testbed_planned.plan.setup }}"
  roles:
    - role: testbed.runtimes.runtimes
      vars:
        runtimes_components: "{{ __setup.components }}"
        runtimes_unavailable: "{{ __downloads_unavailable }}"
        runtimes_tools: "{{ __setup.tools }}"
        runtimes_packages: "{{ __downloads_supplied.packages }}"
        runtimes_docker: "{{ __setup.docker_runtimes }}"
        runtimes_own_docker: "{{ __setup.own_docker }}"
        runtimes_daemons: "{{ __setup.daemons }}"
    - role: testbed.runtimes.storage
      vars:
        storage_places: "{{ __setup.storage }}"
    - role: testbed.runtimes.image
      vars:
        image_dir: "{{ __setup.image_dir }}"
        image_arch: "{{ __testbed_planned.plan.arch }}"
        image_names: "{{ __setup.images }}"
        image_clients: "{{ __setup.clients }}"
        image_unavailable: "{{ __runtimes_unavailable }}"
        image_settings: "{{ __testbed_input.settings }}"
      when: __setup.clients | length > 0
  tasks:
    - name: Record what could not be provisioned
      ansible.builtin.set_fact:
        __testbed_unavailable: "{{ __runtimes_unavailable | combine(__image_unavailable | default({})) }}"
        __testbed_failed_steps: >-
          {{ (__downloads_unavailable.values() | list + __runtimes_components.failed_steps + __image_failed_steps | default([]))
             | unique }}
