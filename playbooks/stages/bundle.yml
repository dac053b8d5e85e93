---
- name: Gather what the hosts need
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Downloads
      ansible.builtin.import_role:
        name: testbed.runtimes.downloads
        tasks_from: fetch
      vars:
        downloads_settings: "{{ __testbed_input.settings }}"
        downloads_plan: "{{ __testbed_planned.plan }}"

    - name: Image
      ansible.builtin.import_role:
        name: testbed.runtimes.image
        tasks_from: cache
      vars:
        image_arch: "{{ __testbed_planned.plan.arch }}"
        image_names: "{{ __testbed_planned.plan.setup.images }}"
        image_settings: "{{ __testbed_input.settings }}"

    - name: Bundle
      ansible.builtin.import_role:
        name: testbed.runtimes.bundle
      vars:
        bundle_settings: "{{ __testbed_input.settings }}"
        bundle_setup: "{{ __testbed_planned.plan.setup }}"
        bundle_plans: "{{ ansible_play_hosts | map('extract', hostvars, ['__testbed_planned', 'plan']) }}"
        bundle_hosts: "{{ __testbed_agreed.hosts }}"
      when: not ansible_check_mode
