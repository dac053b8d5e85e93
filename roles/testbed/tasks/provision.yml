---
# Carries out the plan of preflight through the public roles, which then make no plans of their own.
# Preflight has validated their variables too.
- name: Provision
  vars:
    __testbed_shared_plan: true
    __setup: "{{ __testbed_planned.plan.setup }}"
    __is_pi: "{{ __testbed_survey.survey.hardware.raspberry_pi }}"
  block:
    # First, so that a wrong digest stops before anything changes.
    - name: Fetch the downloads
      ansible.builtin.import_tasks: downloads.yml
      tags: [runtimes]

    - name: Set up KVM
      ansible.builtin.include_role:
        name: testbed.runtimes.kvm
        rolespec_validate: false
      when: __testbed_planned.plan.kvm
      tags: [kvm]

    - name: Set up the Raspberry Pi
      ansible.builtin.include_role:
        name: testbed.runtimes.raspberry_pi
        rolespec_validate: false
      when: __is_pi
      tags: [raspberry_pi]

    - name: Set the cgroup mode
      ansible.builtin.include_role:
        name: testbed.runtimes.machine
        rolespec_validate: false
        apply:
          tags: [cgroups]
      vars:
        machine_cgroups: "{{ __testbed_input.settings.cgroups }}"
        machine_kvm: false
        machine_allow_reboot: "{{ __testbed_input.settings.allow_reboot }}"
      when: __setup.boot and not __is_pi
      tags: [cgroups]

    # Also if a tag has left the reboot out: nothing may be measured by a plan that assumes it.
    - name: Plan again, if the plan assumed a reboot
      ansible.builtin.include_tasks:
        file: replan.yml
        apply:
          tags: [always]
      when: __testbed_planned.plan.after_reboot is defined and not ansible_check_mode
      tags: [always]

    - name: Install the engines and runtimes
      ansible.builtin.import_role:
        name: testbed.runtimes.runtimes
        rolespec_validate: false

    - name: Set up the storage
      ansible.builtin.import_role:
        name: testbed.runtimes.storage
        rolespec_validate: false

    - name: Load the workload images
      ansible.builtin.import_role:
        name: testbed.runtimes.image
        rolespec_validate: false
      vars:
        image_dir: "{{ __setup.image_dir }}"
        image_arch: "{{ __testbed_planned.plan.arch }}"
        image_names: "{{ __setup.images }}"
        image_clients: "{{ __setup.clients }}"
        image_unavailable: "{{ __runtimes_unavailable | default({}) }}"
        image_settings: "{{ __testbed_input.settings }}"
      when: __setup.images | length > 0
      tags: [image]

    - name: Record what could not be provisioned
      ansible.builtin.import_tasks: failures.yml
      tags: [always]
