---
- name: Download the distribution's packages
  testbed.runtimes.packages_pack:
    components: "{{ bundle_setup.components }}"
    tools: "{{ bundle_setup.tools }}"
  register: __bundle_packed

- name: Fetch the packages to the control node
  ansible.builtin.fetch:
    src: "{{ __bundle_packed.archive }}"
    dest: "{{ bundle_settings.cache_dir }}/packages/{{ inventory_hostname }}.tar"
    flat: true
  become: false
  register: __bundle_fetched

- name: Remove the package archive from the host
  ansible.builtin.file:
    path: "{{ __bundle_packed.archive }}"
    state: absent

- name: Write the bundle  # noqa: run-once[task]
  testbed.runtimes.bundle_write:
    settings: "{{ bundle_settings }}"
    plans: "{{ bundle_plans }}"
    archives: "{{ ansible_play_batch | map('extract', hostvars, ['__bundle_fetched', 'dest']) }}"
    hosts: "{{ bundle_hosts }}"
  run_once: true
