---
# For making the host. The tests run the playbook with a copy of inventories/lab.
all:
  hosts:
    server1:
      __state: "{{ inventory_dir }}/../../.hosts/server1"
      __host_tool: tools.disposable
      __host_options: [--mirror, "{{ lookup('ansible.builtin.env', 'MIRROR', default='http://deb.debian.org/debian') }}"]
      ansible_ssh_common_args: "-F {{ (__state ~ '/ssh_config') | quote }}"
      ansible_port: "{{ lookup('ansible.builtin.file', __state ~ '/port', errors='ignore') or 22 }}"
