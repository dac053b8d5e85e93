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
    # These suites have network workloads, which Debian's gVisor cannot run.
    __networked: [smoke, standard, full, nishimura2021, debab2020, wang2018, gvisor-settings]
    testbed_pins: "{{ 'gvisor-go' if testbed_suite in __networked else 'debian13' }}"
    # The demo has no NVMe drive, y-cruncher or second host. The report lists the stand-ins used.
    # It downloads no upstream release either, so Podman stands in for CRI-O.
    testbed_stand_ins: "{{ ['crio'] if testbed_suite == 'nishimura2021' else true }}"
