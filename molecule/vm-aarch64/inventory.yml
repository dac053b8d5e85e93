---
all:
  hosts:
    pi:
      __state: "{{ inventory_dir }}/../../.hosts/pi"
      __host_tool: tools.emulated
      __host_options: [--kind, aarch64, --cached, --mirror, "{{ testbed_debian_mirror }}"]
      ansible_ssh_common_args: "-F {{ (__state ~ '/ssh_config') | quote }}"
      ansible_port: "{{ lookup('ansible.builtin.file', __state ~ '/port', errors='ignore') or 22 }}"
      ansible_python_interpreter: /usr/bin/python3
      ansible_pipelining: true
      ansible_timeout: 120
      testbed_debian_mirror: "{{ lookup('ansible.builtin.env', 'MIRROR', default='http://deb.debian.org/debian') }}"
      testbed_suite: "{{ inventory_dir }}/suite.yml"
      testbed_pins: debian13
      testbed_kvm: true
      testbed_allow_reboot: true
      testbed_tuning: {governor: performance, swap: false, transparent_hugepages: never, timers: false}
      testbed_storage:
        # The serial number of QEMU's card.
        microsd: {serial: "0xdeadbeef", format: true}
        tmpfs: {size: 256m}
