---
# The disposable host that `make demo` starts. Its key and port are kept under .hosts/demo.
all:
  hosts:
    demo:
      __state: "{{ inventory_dir }}/../../.hosts/demo"
      ansible_host: 127.0.0.1
      ansible_port: "{{ lookup('ansible.builtin.file', __state ~ '/port', errors='ignore') or undef(hint='run `make demo` first') }}"
      ansible_ssh_common_args: "-F {{ (__state ~ '/ssh_config') | quote }}"
  vars:
    testbed_suite: quick
    testbed_pins: debian13
