---
- name: Make the bundle
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Fetch the downloads
      ansible.builtin.import_role:
        name: testbed.runtimes.downloads
        tasks_from: fetch
      vars:
        downloads_settings: "{{ __testbed_input.settings }}"
        downloads_plan: "{{ __testbed_planned.plan }}"

    - name: Find or build the images
      ansible.builtin.import_role:
        name: testbed.runtimes.image
        tasks_from: cache
      vars:
        image_arch: "{{ __testbed_planned.plan.arch }}"
        image_names: "{{ __testbed_planned.plan.setup.images }}"
        image_settings: "{{ __testbed_input.settings }}"

    - name: Fail if a download or an image is missing
      ansible.builtin.fail:
        msg: "the bundle would be missing {{ __unavailable | join(', ') }}: {{ __unavailable.values() | first }}"
      vars:
        __unavailable: "{{ __downloads_unavailable | combine(__image_cached.unavailable) }}"
      when: __unavailable | length > 0

    - name: Write the bundle
      ansible.builtin.import_role:
        name: testbed.runtimes.bundle
        rolespec_validate: false
      vars:
        bundle_settings: "{{ __testbed_input.settings }}"
        bundle_setup: "{{ __testbed_planned.plan.setup }}"
        bundle_plans: "{{ ansible_play_hosts | map('extract', hostvars, ['__testbed_planned', 'plan']) }}"
        bundle_hosts: "{{ __testbed_agreed.hosts }}"
      when: not ansible_check_mode

    - name: Fail if an image build failed on this host
      ansible.builtin.fail:
        msg: "the bundle is complete, but on this host {{ __image_cached.failed_steps | join('; ') }}"
      when: __image_cached.failed_steps | length > 0
