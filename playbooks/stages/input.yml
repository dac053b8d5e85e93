---
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tags: [always]
  tasks:
    - name: Fail if the inventory has no hosts
      ansible.builtin.fail:
        msg: the inventory has no hosts; give one with -i, such as -i inventories/lab
      when: groups['all'] | length == 0

    - name: Fail if testbed_hosts matches no host
      ansible.builtin.fail:
        msg: "testbed_hosts: '{{ testbed_hosts }}' matches no host; the inventory's groups are {{ groups | join(', ') }}"
      when: testbed_hosts is defined and not (testbed_hosts and query('ansible.builtin.inventory_hostnames', testbed_hosts))

# A play's `hosts` sees the inventory's variables only through hostvars. Those of localhost include
# the variables of the group `all`.
- name: Check the input
  hosts: "{{ testbed_hosts | default(hostvars.localhost.testbed_hosts) | default('all') }}"
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    # Ansible has no hostvars yet if --limit has skipped the play above.
    - name: Fail if the play has hosts outside testbed_hosts
      ansible.builtin.fail:
        msg: >-
          testbed_hosts is '{{ testbed_hosts }}', but the play also has {{ __outside | join(', ') }}; give it with -e,
          or set it for the group `all` and keep --limit within it
      vars:
        __outside: "{{ ansible_play_hosts_all | difference(query('ansible.builtin.inventory_hostnames', testbed_hosts)) | sort }}"
      when: testbed_hosts is defined and __outside | length > 0

    - name: Check the variables and the suite
      ansible.builtin.import_role:
        name: testbed.runtimes.testbed
        rolespec_validate: false

    - name: Keep the connections alive
      ansible.builtin.import_role:
        name: testbed.runtimes.connection
        rolespec_validate: false
