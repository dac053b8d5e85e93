---
# Installs what the public role `__testbed_packages_for` needs. In the shipped playbooks the role
# runtimes does that for all roles in one step, unless a tag leaves it out.
- name: Install the packages of the role {{ __testbed_packages_for }}
  vars:
    __packages: "{{ __testbed_planned.packages[__testbed_packages_for] }}"
  when:
    - __packages.components + __packages.tools != []
    - __testbed_shared_plan is undefined or __testbed_runtimes_selected is undefined
  block:
    - name: Fetch the downloads
      ansible.builtin.include_role:
        name: testbed.runtimes.downloads
        rolespec_validate: false
      vars:
        downloads_settings: "{{ __testbed_input.settings }}"
        downloads_plan: "{{ __testbed_planned.plan | combine({'setup': __packages}, recursive=true) }}"

    - name: Install the packages
      testbed.runtimes.components:
        components: "{{ __packages.components | rejectattr('name', 'in', __downloads_unavailable) }}"
        tools: "{{ __packages.tools }}"
        packages: "{{ __downloads_supplied.packages }}"
      register: __testbed_installed

    - name: Fail if a package could not be installed
      ansible.builtin.fail:
        msg: "{{ __reasons | join('; ') }}"
      vars:
        __reasons: "{{ (__downloads_unavailable | combine(__testbed_installed.unavailable)).values() | list }}"
      when: __reasons | length > 0
