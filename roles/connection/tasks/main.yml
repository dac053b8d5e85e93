---
- name: Read the host's SSH options
  testbed.runtimes.keepalive:
  register: __connection_options

# Set as facts, because an installed collection has no ansible.cfg. They include the user's own options.
- name: Enable SSH keepalives
  ansible.builtin.set_fact:
    ansible_ssh_extra_args: "{{ __connection_options.extra_args.ssh }}"
    ansible_sftp_extra_args: "{{ __connection_options.extra_args.sftp }}"
    ansible_scp_extra_args: "{{ __connection_options.extra_args.scp }}"
  when: __connection_options.extra_args is defined
