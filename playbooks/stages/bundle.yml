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

    - name: Stop if the bundle would lack a download or an image
      ansible.builtin.fail:
        msg: "the bundle would lack {{ __lacking | join(', ') }}: {{ __lacking.values() | first }}"
      vars:
        __lacking: "{{ __downloads_unavailable | combine(__image_cached.unavailable) }}"
      when: __lacking | length > 0

    - name: Bundle
      ansible.builtin.import_role:
        name: testbed.runtimes.bundle
      vars:
        bundle_settings: "{{ __testbed_input.settings }}"
        bundle_setup: "{{ __testbed_planned.plan.setup }}"
        bundle_plans: "{{ ansible_play_hosts | map('extract', hostvars, ['__testbed_planned', 'plan']) }}"
        bundle_hosts: "{{ __testbed_agreed.hosts }}"
      when: not ansible_check_mode

    - name: Report a failed build that another host made up for
      ansible.builtin.fail:
        msg: "the bundle is complete, but on this host {{ __image_cached.failed_steps | join('; ') }}"
      when: __image_cached.failed_steps | length > 0
