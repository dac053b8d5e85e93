---
# This holds the host's lock and writes the ledger, which the stock modules after it cannot do.
- name: Prepare the testbed's own daemons
  testbed.runtimes.daemons:
    stacks: "{{ runtimes_daemons | flatten }}"
    unavailable: "{{ __runtimes_unavailable | list }}"
  register: __runtimes_daemons
  notify: testbed daemons changed

- name: Write the daemons' units and configuration
  ansible.builtin.template:
    src: "{{ daemon_file.template }}"
    dest: "{{ daemon_file.dest }}"
    owner: root
    group: root
    mode: "0644"
  vars:
    daemon: "{{ daemon_file.variables }}"
  loop: "{{ __runtimes_daemons.files }}"
  loop_control:
    loop_var: daemon_file
    label: "{{ daemon_file.dest }}"
  # Saves several round trips for each file that is up to date.
  when: daemon_file.checksum != lookup('ansible.builtin.template', daemon_file.template) | hash('sha1')
  register: __runtimes_files
  notify: testbed daemons changed

- name: Restart the daemons now, since the next steps use them
  ansible.builtin.meta: flush_handlers
